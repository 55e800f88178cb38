case: Trouble that a controller retries is degraded at once, and still waited for
source:
  web: {objects: [{kind: Deployment, name: db}]}
cluster:
  Deployment/web/db: {health: "Failing: access denied"}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/db: access denied
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: It is given up at the timeout
source:
  web: {objects: [{kind: Deployment, name: db}]}
cluster:
  Deployment/web/db: {health: "Failing: access denied"}
given: {unhealthy: 6m}
expect: |
  Synced, Degraded, runs r1
  message: Deployment/web/db: not ready after 5m0s: access denied
  waiting will not help
  history: r1 Synced commit
---
case: An update that waits to be promoted has no timeout
source:
  web: {objects: [{kind: Deployment, name: canary}]}
cluster:
  Deployment/web/canary: {health: "Patient: paused"}
given: {unhealthy: 3h}
expect: |
  Synced, Progressing, runs r1
  message: Deployment/web/canary: paused
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: A kind that never reports is soon unknown
before:
  - web: {objects: [{kind: Deployment, name: mute}]}
cluster:
  Deployment/web/mute: {health: "Silent: no status"}
given: {unhealthy: 40s}
expect: |
  Synced, Unknown, runs r1
  message: Deployment/web/mute: not known after 30s: no status; check that its controller runs, or give Deployment a rule in the App's health or the Configuration's healthRules (healthy: "true" if it never reports)
  waiting will not help
  history: r1 Synced commit
---
case: A kind that is known to report gets the whole timeout
before:
  - web: {objects: [{kind: Deployment, name: slow}]}
cluster:
  Deployment/web/slow: {health: "Overdue: no status"}
given: {unhealthy: 40s}
expect: |
  Synced, Progressing, runs r1
  message: Deployment/web/slow: no status
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: Silence is not given up while what may be its controller is starting
before:
  - web: {objects: [{kind: Deployment, name: mute}, {kind: Deployment, name: operator}]}
cluster:
  Deployment/web/mute: {health: "Silent: no status"}
  Deployment/web/operator: {health: "Progressing: Available: 0/1"}
given: {unhealthy: 4m}
expect: |
  Synced, Progressing, runs r1
  message: Deployment/web/mute: no status
  an apply with --wait goes on waiting
  history: r1 Synced commit
---
case: Silence counts from when the object was written
source:
  web: {objects: [{kind: Deployment, name: mute}]}
cluster:
  Deployment/web/mute: {health: "Silent: no status"}
given: {unhealthy: 4m}
expect: |
  Synced, Progressing, runs r1
  message: Deployment/web/mute: no status
  an apply with --wait goes on waiting
  history: r1 Synced commit
