# The management port is left out on purpose: reach it with `kubectl port-forward`.
apiVersion: v1
kind: Service
metadata:
  name: provider
spec:
  selector:
    app: provider
  ports:
    - name: http
      port: 80
      targetPort: http
