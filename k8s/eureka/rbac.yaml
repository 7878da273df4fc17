apiVersion: v1
kind: ServiceAccount
metadata:
  name: eureka
---
# For the bridge. Without it the registry needs no rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: eureka
rules:
  - apiGroups: ['']
    resources: [services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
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
