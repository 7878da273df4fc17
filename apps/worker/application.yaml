nest:
  application:
    name: worker
server:
  port: 8080
