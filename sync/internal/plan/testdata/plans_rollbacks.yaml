case: A rollback restores the earlier objects, prunes what came later, and runs no Job again
before:
  - web: {objects: [{kind: Deployment, name: web}, {kind: Job, name: import, spec: {version: 1}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {replicas: 2}}, {kind: Job, name: import, spec: {version: 2}}, {kind: ConfigMap, name: later}]}
rolledBack: web
expect: |
  update Deployment/web/web
  none Job/web/import
  delete ConfigMap/web/later
---
case: A Job that has completed since stays, or it would run again when the rollback ends
before:
  - web: {objects: [{kind: Deployment, name: web}]}
  - web: {objects: [{kind: Deployment, name: web}, {kind: Job, name: import}]}
rolledBack: web
expect: |
  none Deployment/web/web
---
case: A removed App does not delete what its taker's rollback leaves out
app: old
before:
  - old: {objects: [{kind: ConfigMap, name: settings}]}
    web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {objects: [{kind: Deployment, name: web}, {kind: ConfigMap, name: settings}]}
rolledBack: web
expect: |
  move ConfigMap/web/settings: waits for the App web to take it
  deletions wait: the App web may bring its replacement, and is not yet applied and healthy
---
case: A rollback runs no hook of a chart that has moved to an App which is not rendered yet
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: Job, name: undo, release: db, annotations: {helm.sh/hook: pre-rollback}}
        - {kind: ConfigMap, name: db, release: db}
  - web: &without
      objects:
        - {kind: ConfigMap, name: own}
    shop:
      objects:
        - {kind: ConfigMap, name: db, release: db}
source:
  web: *without
  shop: {rendering: true}
rolledBack: web
expect: |
  none ConfigMap/web/own
  defer web.yaml:3: ConfigMap/web/db: it belongs to the App shop, which cannot be rendered and may still declare it
