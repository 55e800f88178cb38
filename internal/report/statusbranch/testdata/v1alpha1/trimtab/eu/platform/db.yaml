apiVersion: trimtab.dev/v1alpha1
health: Healthy
held:
- kind: Namespace
  name: archive
  reason: it was adopted
- kind: PersistentVolumeClaim
  name: data
  namespace: db
  reason: it holds data
kind: AppStatus
message: 2 deletions are held
objects:
- kind: ConfigMap
  name: settings
  namespace: db
- kind: Namespace
  name: archive
- kind: PersistentVolumeClaim
  name: data
  namespace: db
- group: apps
  kind: StatefulSet
  name: db
  namespace: db
phase: Synced
revision: 3f786850e387550fdab836ed7e6dc881de23001b
