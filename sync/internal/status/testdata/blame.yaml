case: What has ended the wait is named before trouble that may pass
source:
  web: {objects: [{kind: Deployment, name: a}, {kind: Deployment, name: b}]}
cluster:
  Deployment/web/a: {health: "Failing: no such image"}
  Deployment/web/b: {health: "Degraded: it has given up"}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/b: it has given up
  waiting will not help
  history: r1 Synced commit
---
case: A rollback is told even if it has not helped
before:
  - web: {objects: [{kind: Deployment, name: web}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
rolledBack: web
cluster:
  Deployment/web/web: {health: "Failing: no such image"}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/web: no such image; the App was rolled back by oncall
  an apply with --wait goes on waiting
  history: r1 Synced rollback; r2 Synced commit; r1 Synced commit
---
case: A rollback tells of an unhealthy object that it cannot take back
before:
  - web: {objects: [{kind: ConfigMap, name: web}]}
  - web: {objects: [{kind: ConfigMap, name: web}, {kind: Deployment, name: moved}]}
entries:
  Deployment/web/moved: {adopted: true}
rolledBack: web
cluster:
  Deployment/web/moved: {health: "Failing: no such image"}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/moved: no such image; the App was rolled back by oncall; Deployment/web/moved stays as it is, since no earlier healthy version of it is stored
  an apply with --wait goes on waiting
  history: r1 Synced rollback; r2 Synced commit; r1 Synced commit
