apiVersion: v1
kind: ConfigMap
metadata:
  name: provider
data:
  application.yaml: |
    greeting:
      text: Hello from the ConfigMap
