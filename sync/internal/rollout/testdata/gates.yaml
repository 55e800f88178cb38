case: A change waits for a dependency's change
before:
  - db: {objects: [{kind: StatefulSet, name: db}]}
source:
  db: {objects: [{kind: StatefulSet, name: db, spec: {replicas: 2}}]}
  web: {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
expect: |
  Pending: waiting for the App db to be applied and healthy at this revision
---
case: It goes ahead once that is applied and healthy
before:
  - db: &db {objects: [{kind: StatefulSet, name: db}]}
source:
  db: *db
  web: {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
expect: |
  its change goes ahead
---
case: A dependency that has failed is named
source:
  db: {error: "db.yaml:1: this is not YAML"}
  web: {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
expect: |
  Pending: blocked by the App db, which has failed: db.yaml:1: this is not YAML
---
case: A change that comes on a Monday at noon waits for the window
source:
  web:
    spec: {rollout: {windows: [{cron: "0 22 * * 1-4", duration: 2h}]}}
    objects: [{kind: Deployment, name: web}]
expect: |
  Pending: waiting for the deploy window that opens at 2030-01-07 22:00 UTC
---
case: A suspension stops the App
before:
  - web: {objects: [{kind: Deployment, name: web}]}
given: {suspend: web}
expect: |
  Suspended: suspended by oncall: an incident
---
case: It outlasts the loss of the request
before:
  - web: {objects: [{kind: Deployment, name: web}]}
records:
  web: {rollout: {suspension: {by: oncall, time: "2030-01-01T00:00:00Z"}}}
expect: |
  Suspended: suspended by oncall
---
case: It follows the objects to a new name
app: shop
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  shop: {objects: [{kind: Deployment, name: web}]}
given: {suspend: web}
expect: |
  Suspended: suspended by oncall: an incident (as the App web, whose objects it takes; resume either)
---
case: To resume the new name ends it
app: shop
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  shop: {objects: [{kind: Deployment, name: web}]}
records:
  shop: {rollout: {awaitsResume: true}}
given: {suspend: web, resume: shop}
expect: |
  its change goes ahead
---
case: Of two removed Apps, the one that depends on the other goes first
app: db
before:
  - db: {objects: [{kind: StatefulSet, name: db}]}
    web: {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source: {}
expect: |
  Deleting: waiting for the App web, which depends on it, to go first
