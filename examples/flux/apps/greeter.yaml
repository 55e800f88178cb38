apiVersion: v1
kind: ConfigMap
metadata: {name: greeter-values}
data:
  values.yaml: |
    greeting: Hello from ${CLUSTER}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: greeter}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/greeter
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  valuesFrom: [{kind: ConfigMap, name: greeter-values}]
  values: {replicas: 2}
  driftDetection: {mode: enabled}
