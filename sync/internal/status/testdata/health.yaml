case: An App whose objects are all healthy
source:
  web: {objects: [{kind: Deployment, name: web}]}
expect: |
  Synced, Healthy, runs r1
  history: r1 Synced commit
---
case: An App is synced once it is applied, and healthy only later
source:
  web: {objects: [{kind: Deployment, name: web}]}
cluster:
  Deployment/web/web: {health: "Progressing: 1 of 2 replicas are ready"}
expect: |
  Synced, Progressing, runs r1
  message: Deployment/web/web: 1 of 2 replicas are ready
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: After its timeout it is degraded
source:
  web: {spec: {rollout: {timeout: 2m}}, objects: [{kind: Deployment, name: web}]}
cluster:
  Deployment/web/web: {health: "Progressing: 1 of 2 replicas are ready"}
given: {unhealthy: 3m}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/web: not ready after 2m0s: 1 of 2 replicas are ready
  waiting will not help
  history: r1 Synced commit
---
case: A Job may take as long as it needs
source:
  web: {spec: {rollout: {timeout: 2m}}, objects: [{kind: Job, name: import}]}
cluster:
  Job/web/import: {health: "Progressing: it is running"}
given: {unhealthy: 3h}
expect: |
  Synced, Progressing, runs r1
  message: Job/web/import: it is running
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: The worst object is named, with its Secrets' values masked
source:
  web:
    objects:
      - {kind: Secret, name: login, stringData: {password: hunter2secret}}
      - {kind: Deployment, name: api}
      - {kind: Deployment, name: web}
cluster:
  Deployment/web/api: {health: "Progressing: 1 of 2 replicas are ready"}
  Deployment/web/web: {health: "Degraded: hunter2secret is not accepted"}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/web: *** is not accepted
  waiting will not help
  history: r1 Synced commit
---
case: A fight over an object degrades its App
before:
  - web: {objects: [{kind: Deployment, name: web}]}
given: {fight: the autoscaler keeps undoing its repair}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/web: the autoscaler keeps undoing its repair
  waiting will not help
  history: r1 Synced commit
