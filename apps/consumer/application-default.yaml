# Read only with no profile active, as on a laptop.
server:
  address: 127.0.0.1
nest:
  cloud:
    kubernetes:
      discovery:
        instances:
          provider: ['${PROVIDER_URL:http://127.0.0.1:3001}']
