case: Each commit that changes an App has one entry
before:
  - web: {objects: [{kind: Deployment, name: web}]}
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {objects: [{kind: Deployment, name: web, spec: {replicas: 2}}, {kind: Job, name: test, annotations: {argocd.argoproj.io/hook: Skip}}]}
expect: |
  Synced, Healthy, runs r3
  notices: web.yaml:2: Job test is not applied: it is marked argocd.argoproj.io/hook: Skip
  history: r3 Synced commit; r1 Synced commit
---
case: An output that changes while its files do not has another cause
before:
  - web: {inputs: same, objects: [{kind: Deployment, name: web}]}
source:
  web: {inputs: same, objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
expect: |
  Synced, Healthy, runs r2
  history: r2 Synced input; r1 Synced commit
---
case: A new version in a chart's range is told apart
before:
  - web: {inputs: same, chart: web-1.0.0, objects: [{kind: Deployment, name: web}]}
source:
  web: {inputs: same, chart: web-1.1.0, objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
expect: |
  Synced, Healthy, runs r2
  history: r2 Synced chart; r1 Synced commit
---
case: A rollback is told, and so is the revision that runs again
before:
  - web: {objects: [{kind: Deployment, name: web}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
rolledBack: web
expect: |
  Synced, Healthy, runs r1
  message: rolled back by oncall
  history: r1 Synced rollback; r2 Synced commit; r1 Synced commit
