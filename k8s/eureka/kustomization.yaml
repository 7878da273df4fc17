# Three Eureka peers that also list this namespace's Services. Give them a password first:
#   kubectl create secret generic eureka --from-literal=username=eureka --from-literal=password="$(openssl rand -hex 16)"
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - service.yaml
  - statefulset.yaml
  - disruption-budget.yaml
