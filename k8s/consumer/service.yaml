# The management port is left out on purpose: reach it with `kubectl port-forward`.
apiVersion: v1
kind: Service
metadata:
  name: consumer
spec:
  type: NodePort
  selector:
    app: consumer
  ports:
    - name: http
      port: 80
      targetPort: http
