# Read only in a pod. Each pod has an address of its own, so all the apps can use the same ports.
server:
  port: 8080
management:
  server:
    port: 8081
