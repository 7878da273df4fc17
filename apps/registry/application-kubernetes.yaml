# Read only in a pod.
management:
  server:
    port: 8081
