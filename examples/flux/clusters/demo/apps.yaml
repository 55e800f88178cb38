apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  prune: true
  targetNamespace: flux-demo
  dependsOn: [{name: infrastructure}]
  postBuild:
    substitute: {CLUSTER: demo}
