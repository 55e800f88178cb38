case: A commit that cannot be rendered fails, and the revision before it goes on running
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {error: "web.yaml:3: this is not YAML"}
expect: |
  Failed, Healthy, runs r1
  pending: r2
  message: web.yaml:3: this is not YAML
  waiting will not help
  history: r2 Failed; r1 Synced commit
---
case: So does one with an object that is refused
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {objects: [{kind: Deployment, name: web}, {kind: ConfigMap, name: settings}]}
cluster:
  ConfigMap/web/settings: {owner: other/app}
expect: |
  Failed, Healthy, runs r1
  pending: r2
  message: web.yaml:2: ConfigMap/web/settings: it belongs to the App other/app; if this is a checkout of that source, add --name other; else remove it from one of them (with trimtab.dev/prune: keep set first, it is handed over and not deleted)
  waiting will not help
  history: r2 Failed commit; r1 Synced commit
---
case: An outage is tried again before it counts
source:
  web: {objects: [{kind: Deployment, name: web}]}
given: {fault: the server is away, attempts: 2}
expect: |
  Applying, Unknown, runs nothing
  pending: r1
  message: the server is away
  an apply goes on waiting
  history: none
---
case: And fails the App once it lasts
source:
  web: {objects: [{kind: Deployment, name: web}]}
given: {fault: the server is away, attempts: 5}
expect: |
  Failed, Unknown, runs nothing
  pending: r1
  message: the server is away
  waiting will not help
  history: r1 Failed
---
case: An App that waits for a wave is still applying
source:
  web:
    objects:
      - {kind: StatefulSet, name: db}
      - {kind: Deployment, name: web, annotations: {argocd.argoproj.io/sync-wave: "1"}}
cluster:
  StatefulSet/web/db: {health: "Progressing: 0 of 1 replicas are ready"}
expect: |
  Applying, Progressing, runs r1
  message: waiting for StatefulSet/web/db: 0 of 1 replicas are ready
  an apply goes on waiting
  history: none
---
case: It fails if that wave outlasts the timeout
source:
  web:
    objects:
      - {kind: StatefulSet, name: db}
      - {kind: Deployment, name: web, annotations: {argocd.argoproj.io/sync-wave: "1"}}
cluster:
  StatefulSet/web/db: {health: "Progressing: 0 of 1 replicas are ready"}
given: {unhealthy: 6m}
expect: |
  Failed, Degraded, runs r1
  message: waiting for StatefulSet/web/db: not ready after 5m0s: 0 of 1 replicas are ready
  waiting will not help
  history: r1 Failed commit
---
case: An App that waits for another's CRD is pending
source:
  web: {objects: [{apiVersion: unserved.example/v1, kind: Widget, name: one}]}
  crds: {rendering: true}
expect: |
  Pending, Unknown, runs nothing
  pending: r1
  message: web.yaml:1: Widget/web/one: waiting for the cluster to serve Widget in unserved.example/v1
  an apply goes on waiting
  history: r1 Pending commit
---
case: A suspended App keeps its revision, and shows the one that waits
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
given: {blocked: {phase: Suspended, message: suspended by oncall, final: true}}
expect: |
  Suspended, Healthy, runs r1
  pending: r2
  message: suspended by oncall
  waiting will not help
  history: r2 Suspended commit; r1 Synced commit
---
case: A held deletion is told, with its remedy
before:
  - web: {objects: [{kind: Deployment, name: web}, {kind: PersistentVolumeClaim, name: data}]}
source:
  web: {objects: [{kind: Deployment, name: web}]}
entries:
  PersistentVolumeClaim/web/data: {hold: {code: Volume, reason: deleting it may destroy its data}}
expect: |
  Synced, Healthy, runs r2
  message: the deletion of PersistentVolumeClaim/web/data is held: deleting it may destroy its data; to go ahead, run trimtab approve platform/web
  history: r2 Synced commit; r1 Synced commit
---
case: A removed App is deleting for as long as something is held
before:
  - web: {objects: [{kind: PersistentVolumeClaim, name: data}, {kind: PersistentVolumeClaim, name: logs}]}
source: {}
entries:
  PersistentVolumeClaim/web/data: {hold: {code: Volume, reason: deleting it may destroy its data}}
  PersistentVolumeClaim/web/logs: {hold: {code: Volume, reason: deleting it may destroy its data}}
expect: |
  Deleting, Unknown, runs r2
  message: 2 deletions are held, first PersistentVolumeClaim/web/data: deleting it may destroy its data; to go ahead, run trimtab approve platform/web
  history: r2 Deleting; r1 Synced commit
---
case: An App that has lost all its manifests fails
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {}
entries:
  Deployment/web/web: {hold: {code: MassRemoval, reason: the App would lose everything}}
expect: |
  Failed, Healthy, runs r2
  message: the path web holds no objects, so nothing was deleted; restore them, or to delete on purpose, run trimtab approve platform/web
  waiting will not help
  history: r2 Failed commit; r1 Synced commit
---
case: Nothing is said of a new App that is still being rendered
source:
  web: {rendering: true}
expect: |
  nothing is recorded
