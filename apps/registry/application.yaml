nest:
  application:
    name: registry
server:
  port: 8761
