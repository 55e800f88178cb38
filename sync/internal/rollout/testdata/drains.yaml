# db changes, and web depends on it.
case: A new pod template waits until the dependants are drained, and they run again once it is healthy
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  web: *web
given: {drained: [web]}
expect: |
  Applying: waiting for the App web to drain
  the change begins, with [web] drained
  the request has ended
---
case: They stay drained while the change is not healthy
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  web: *web
cluster:
  StatefulSet/web/db: {health: "Degraded: its pod crashes"}
given: {drained: [web]}
expect: |
  Applying: waiting for the App web to drain
  the change begins, with [web] drained
---
case: A change that restarts no pod drains nothing
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain}}, objects: [{kind: StatefulSet, name: db, spec: {replicas: 1}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {replicas: 2}}]}
  web: *web
expect: |
  nothing is drained
---
case: A dependant that does not drain in time has the change given up
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain, timeout: 1ns}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  web: *web
records:
  web: {status: {message: its pod has not ended}}
expect: |
  Failed: the App web did not drain within 1ns (its pod has not ended), so the change was not applied; to try again, run trimtab resume platform/db, or set rollout.allowDataLoss
  the request has ended
---
case: Unless the App allows the loss of data
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain, timeout: 1ns, allowDataLoss: true}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  web: *web
records:
  web: {status: {message: its pod has not ended}}
expect: |
  notice: the App web did not drain within 1ns (its pod has not ended); going on, as allowDataLoss is set
  the change begins, with [web] drained
  the request has ended
---
case: A dependant that is being renamed is drained under its old name
app: db
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  shop: *web
given: {drained: [web]}
expect: |
  Applying: waiting for the App web to drain
  the change begins, with [web] drained
  the request has ended
---
case: A sync of one App cannot drain another
app: db
only: [db]
before:
  - db: {spec: &drains {rollout: {strategy: PauseAndDrain}}, objects: [{kind: StatefulSet, name: db, spec: {template: old}}]}
    web: &web {spec: {dependsOn: [db]}, objects: [{kind: Deployment, name: web}]}
source:
  db: {spec: *drains, objects: [{kind: StatefulSet, name: db, spec: {template: new}}]}
  web: *web
expect: |
  Failed: the App web must be drained first, which --app rules out
  the request has ended
