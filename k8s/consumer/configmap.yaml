apiVersion: v1
kind: ConfigMap
metadata:
  name: consumer
data:
  application.yaml: |
    nest:
      cloud:
        loadbalancer:
          strategy: round-robin
