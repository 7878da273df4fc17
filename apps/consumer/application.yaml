nest:
  application:
    name: consumer
  cloud:
    kubernetes:
      config:
        name: consumer
server:
  port: 3000
management:
  endpoints:
    web:
      exposure:
        include: health, info, services, dashboard
