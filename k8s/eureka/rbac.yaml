apiVersion: v1
kind: ServiceAccount
metadata:
  name: eureka
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: eureka
rules:
  # For the bridge.
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
  # The pod's labels and host address in the health details. Without it only those are missing.
  - apiGroups: ['']
    resources: [pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: eureka
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: eureka
subjects:
  - kind: ServiceAccount
    name: eureka
