case: A new App creates everything, in order
source:
  web: {objects: [{kind: Deployment, name: web}, {kind: ConfigMap, name: settings}]}
expect: |
  create ConfigMap/web/settings
  create Deployment/web/web
  its namespace is created first
---
case: Only what has changed is written
before:
  - web: {objects: [{kind: Deployment, name: web}, {kind: ConfigMap, name: settings, data: {mode: old}}]}
source:
  web: {objects: [{kind: Deployment, name: web}, {kind: ConfigMap, name: settings, data: {mode: new}}]}
expect: |
  update ConfigMap/web/settings
  none Deployment/web/web
---
case: An edit is compared, a deletion is undone, and a paused object is left alone
before:
  - web: {objects: [{kind: ConfigMap, name: edited}, {kind: ConfigMap, name: deleted}, {kind: ConfigMap, name: paused}]}
cluster:
  ConfigMap/web/edited: {edited: true}
  ConfigMap/web/deleted: {gone: true}
  ConfigMap/web/paused: {edited: true, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}
expect: |
  compare ConfigMap/web/edited
  restore ConfigMap/web/deleted
  none ConfigMap/web/paused
---
case: A drained workload is not drift
before:
  - web: {objects: [{kind: Deployment, name: web}]}
entries:
  Deployment/web/web: {drain: {path: /spec/replicas, value: "0", earlier: "3"}}
cluster:
  Deployment/web/web: {edited: true}
expect: |
  none Deployment/web/web
---
case: A change waits for an object that is being deleted to go
before:
  - web: {objects: [{kind: ConfigMap, name: settings}]}
source:
  web: {objects: [{kind: ConfigMap, name: settings, data: {mode: new}}]}
cluster:
  ConfigMap/web/settings: {deleting: true}
expect: |
  await ConfigMap/web/settings
---
case: An object that is declared twice is refused
source:
  web: {objects: [{kind: ConfigMap, name: settings}, {kind: ConfigMap, name: settings, data: {mode: other}}]}
expect: |
  create ConfigMap/web/settings
  refuse web.yaml:2: ConfigMap/web/settings: it is declared at web.yaml:1 too; remove one, or point the App at a single overlay
  its namespace is created first
---
case: A kind that nothing defines is refused
source:
  web: {objects: [{apiVersion: unserved.example/v1, kind: Widget, name: one}]}
expect: |
  refuse web.yaml:1: Widget/web/one: Widget: the cluster does not serve it
---
case: A kind that another App defines is waited for
source:
  web: {objects: [{apiVersion: unserved.example/v1, kind: Widget, name: one}]}
  crds:
    objects:
      - {kind: CustomResourceDefinition, name: widgets.unserved.example, spec: {group: unserved.example, scope: Namespaced, names: {kind: Widget}}}
expect: |
  defer web.yaml:1: Widget/web/one: waiting for the cluster to serve Widget in unserved.example/v1
