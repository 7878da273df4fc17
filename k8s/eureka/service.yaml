# Gives each peer a name of its own: eureka-0.eureka, and so on. Clients list all three, and fail over by themselves.
apiVersion: v1
kind: Service
metadata:
  name: eureka
spec:
  clusterIP: None
  # A peer must be able to find the others, and itself, while it starts.
  publishNotReadyAddresses: true
  selector:
    app: eureka
  ports:
    - name: http
      port: 8761
      targetPort: http
