case: At the install, only its hooks are due
source:
  web:
    objects:
      - {kind: Job, name: setup, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: Deployment, name: web}
expect: |
  none Job/web/migrate
  create Job/web/setup
  create Deployment/web/web
  its namespace is created first
---
case: At each later change, the others run afresh
before:
  - web:
      objects:
        - &setup {kind: Job, name: setup, annotations: {helm.sh/hook: pre-install}}
        - &migrate {kind: Job, name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
        - {kind: Deployment, name: web}
source:
  web: {objects: [*setup, *migrate, {kind: Deployment, name: web, spec: {replicas: 2}}]}
expect: |
  rerun Job/web/migrate
  none Job/web/setup
  update Deployment/web/web
---
case: A Job that has run and gone is not run again
before:
  - web: {objects: [{kind: Job, name: import}]}
cluster:
  Job/web/import: {gone: true}
expect: |
  none Job/web/import
---
case: Not after a move to another App either
before:
  - shop: {objects: [{kind: Job, name: import}, {kind: ConfigMap, name: own}]}
source:
  shop: {objects: [{kind: ConfigMap, name: own}]}
  web: {objects: [{kind: Job, name: import}]}
cluster:
  Job/web/import: {gone: true}
expect: |
  none Job/web/import
---
case: The App that it leaves keeps the entry until the other knows of the run
app: shop
before:
  - shop: {objects: [{kind: Job, name: import}, {kind: ConfigMap, name: own}]}
source:
  shop: {objects: [{kind: ConfigMap, name: own}]}
  web: {objects: [{kind: Job, name: import}]}
cluster:
  Job/web/import: {gone: true}
expect: |
  none ConfigMap/web/own
  move Job/web/import: waits for the App web to learn that it has run
---
case: A Job that may have run before a loss runs once a person approves
before:
  - web: {objects: [{kind: Job, name: import}, {kind: ConfigMap, name: own}]}
entries:
  Job/web/import: {hold: {code: MayHaveRun, reason: it may have run, approved: true}}
cluster:
  Job/web/import: {gone: true}
expect: |
  none ConfigMap/web/own
  create Job/web/import
