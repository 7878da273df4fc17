apiVersion: v1
kind: ServiceAccount
metadata:
  name: provider
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: provider
rules:
  # Its own ConfigMap, and that one's variant for the `kubernetes` profile.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [provider, provider-kubernetes]
    verbs: [get, list, watch]
  # An Event for each refused edit. The app works without it.
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  # The pod's labels and host address in the health details. Without it only those are missing.
  - apiGroups: ['']
    resources: [pods]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: provider
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: provider
subjects:
  - kind: ServiceAccount
    name: provider
