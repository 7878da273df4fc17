apiVersion: v1
kind: ServiceAccount
metadata:
  name: job
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: job
rules:
  # Its own ConfigMap, and that one's variant for the `kubernetes` profile.
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [job, job-kubernetes]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: job
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: job
subjects:
  - kind: ServiceAccount
    name: job
