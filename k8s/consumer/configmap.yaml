apiVersion: v1
kind: ConfigMap
metadata:
  name: consumer
data:
  application.yaml: |
    nest:
      cloud:
        loadbalancer:
          # The default. An edit, such as to round-robin, applies at once.
          strategy: latency
