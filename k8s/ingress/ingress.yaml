apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: consumer
spec:
  rules:
    - host: consumer.test
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: consumer
                port:
                  name: http
