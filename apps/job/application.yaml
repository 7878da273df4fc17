nest:
  application:
    name: job
  cloud:
    kubernetes:
      config:
        name: job
job:
  messages: [hello]
