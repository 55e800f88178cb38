# Two releases of one chart. Each gets a password that stays the same.
apiVersion: trimtab.dev/v1alpha1
kind: App
metadata: {name: cache-staging}
spec:
  path: cache
---
apiVersion: trimtab.dev/v1alpha1
kind: App
metadata: {name: cache-production}
spec:
  path: cache
  helm:
    valuesFiles: [production.yaml]
    values: {tag: "8.1"}
