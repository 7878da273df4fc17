# The registry lives in memory, so a new peer needs a running one to copy from.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: eureka
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: eureka
