# Read only with no profile active, as on a laptop.
server:
  address: 127.0.0.1
  port: 3002
