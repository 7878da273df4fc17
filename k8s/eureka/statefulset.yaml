apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: eureka
spec:
  replicas: 3
  serviceName: eureka
  podManagementPolicy: Parallel
  # Time for a new peer to copy the registry, and for DNS to name it, before a rollout takes the next.
  minReadySeconds: 30
  selector:
    matchLabels:
      app: eureka
  template:
    metadata:
      labels:
        app: eureka
    spec:
      serviceAccountName: eureka
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: eureka
      containers:
        - name: registry
          image: nest-cloud-samples:local
          workingDir: /app/apps/registry
          command: [node, /app/dist/apps/registry/src/main.js]
          env:
            # The same list for all: each peer finds out which one it is.
            - name: EUREKA_CLIENT_SERVICEURL_DEFAULTZONE
              value: http://eureka-0.eureka:8761/eureka/,http://eureka-1.eureka:8761/eureka/,http://eureka-2.eureka:8761/eureka/
            - name: EUREKA_SERVER_BRIDGE_ENABLED
              value: 'true'
            - name: EUREKA_SERVER_SECURITY_USERNAME
              valueFrom:
                secretKeyRef: { name: eureka, key: username }
            - name: EUREKA_SERVER_SECURITY_PASSWORD
              valueFrom:
                secretKeyRef: { name: eureka, key: password }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
            limits:
              memory: 768Mi
          ports:
            - name: http
              containerPort: 8761
            - name: management
              containerPort: 8081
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
