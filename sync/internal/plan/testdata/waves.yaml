case: A later wave waits for the health of an earlier one
source:
  web:
    objects:
      - {kind: StatefulSet, name: db}
      - {kind: Deployment, name: web, annotations: {argocd.argoproj.io/sync-wave: "1"}}
cluster:
  StatefulSet/web/db: {health: "Progressing: 0 of 1 replicas are ready"}
expect: |
  applied StatefulSet/web/db
  waiting for StatefulSet/web/db: 0 of 1 replicas are ready
---
case: A hook that has failed stops the change
source:
  web:
    objects:
      - {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-install}}
      - {kind: Deployment, name: web}
cluster:
  Job/web/migrate: {health: "Degraded: it has failed 6 times"}
expect: |
  applied Job/web/migrate Degraded
  stopped at Job/web/migrate: it has failed 6 times
---
case: One that has completed lets it through, and its run and the marks are recorded
source:
  web:
    objects:
      - {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-install}}
      - {kind: Deployment, name: web, annotations: {trimtab.dev/prune: keep}}
expect: |
  applied Deployment/web/web keep
  applied Job/web/migrate Healthy
  all is applied
