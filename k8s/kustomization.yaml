# The provider and the consumer. The other folders are applied on top of these, each by itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - provider
  - consumer
