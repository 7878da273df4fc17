apiVersion: v1
kind: ConfigMap
metadata:
  name: job
data:
  application.yaml: |
    job:
      messages: [first, second, third]
