# Enough of a Redis for the sample's queue: one pod, which keeps nothing over a restart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker-redis
spec:
  selector:
    matchLabels:
      app: worker-redis
  template:
    metadata:
      labels:
        app: worker-redis
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: redis:7-alpine
          args: [--save, '']
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: worker-redis
spec:
  selector:
    app: worker-redis
  ports:
    - port: 6379
