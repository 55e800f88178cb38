apiVersion: trimtab.dev/v1alpha1
kind: App
metadata: {name: infrastructure}
spec:
  path: infrastructure
  namespace: demo
---
# Adding a folder under apps/ adds an App, and removing one tears it down.
apiVersion: trimtab.dev/v1alpha1
kind: AppSet
metadata: {name: services}
spec:
  paths: [apps/*]
  template: {namespace: demo}
