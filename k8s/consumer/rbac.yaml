apiVersion: v1
kind: ServiceAccount
metadata:
  name: consumer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: consumer
rules:
  # Its own ConfigMap, and that one's variant for the `kubernetes` profile.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [consumer, consumer-kubernetes]
    verbs: [get, list, watch]
  # An Event for each refused edit. The app works without it.
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  # Discovery.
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
  name: consumer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: consumer
subjects:
  - kind: ServiceAccount
    name: consumer
