nest:
  application:
    name: provider
  cloud:
    kubernetes:
      config:
        name: provider
server:
  port: 3001
greeting:
  text: Hello from application.yaml
