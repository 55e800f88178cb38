case: A change of a known object costs no read, and no write of the record beforehand
before:
  - web: {objects: [{kind: ConfigMap, name: settings}]}
source:
  web: {objects: [{kind: ConfigMap, name: settings, data: {mode: new}}]}
expect: |
  nothing
---
case: A new object may be somebody else's, and is recorded before it is applied
before:
  - web: {objects: [{kind: ConfigMap, name: settings}]}
source:
  web: {objects: [{kind: ConfigMap, name: settings}, {kind: Deployment, name: web}]}
expect: |
  read Deployment/web/web
  save the record first
---
case: A Job that has run and gone is not missed
before:
  - web: {objects: [{kind: Job, name: import}]}
cluster:
  Job/web/import: {gone: true}
expect: |
  nothing
