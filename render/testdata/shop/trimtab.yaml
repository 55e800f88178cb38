apiVersion: trimtab.dev/v1alpha1
kind: App
metadata:
  name: web
spec:
  path: web
  vars:
    MODE: live
