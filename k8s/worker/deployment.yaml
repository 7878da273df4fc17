apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app: worker
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app: worker
    spec:
      # It asks nothing of Kubernetes.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: nest-cloud-samples:local
          workingDir: /app/apps/worker
          command: [node, /app/dist/apps/worker/src/main.js]
          env:
            - { name: QUEUE_HOST, value: worker-redis }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 256Mi
          ports:
            - name: http
              containerPort: 8080
          # The probes use the port that callers use, so they fail when that one does.
          startupProbe:
            httpGet: { port: http, path: /health/startup }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: { port: http, path: /health/readiness }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { port: http, path: /health/liveness }
            periodSeconds: 10
            timeoutSeconds: 5
