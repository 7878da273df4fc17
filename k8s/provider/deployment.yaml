apiVersion: apps/v1
kind: Deployment
metadata:
  name: provider
spec:
  replicas: 3
  selector:
    matchLabels:
      app: provider
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app: provider
    spec:
      serviceAccountName: provider
      # Longer than the graceful shutdown: 5 s of serving on (35 s with Eureka), then up to 20 s for running requests.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: provider
          image: nest-cloud-samples:local
          workingDir: /app/apps/provider
          command: [node, /app/dist/apps/provider/src/main.js]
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
            - name: management
              containerPort: 8081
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
