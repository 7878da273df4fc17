# Optional. It needs an ingress controller, such as the one from `minikube addons enable ingress`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ingress.yaml
