case: A change is an upgrade to the next revision
before:
  - web:
      objects:
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
        - {kind: ConfigMap, name: db, release: db}
source:
  web:
    objects:
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
expect: |
  create Job/web/migrate
  web/db/1 is at 2, and goes on at 3
---
case: A chart that joins an App is installed, while the others are upgraded
before:
  - web:
      objects:
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
        - {kind: ConfigMap, name: db, release: db}
source:
  web:
    objects:
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: ConfigMap, name: db, release: db}
      - {kind: Job, name: fill, release: cache, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: flush, release: cache, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: ConfigMap, name: cache, release: cache}
expect: |
  create Job/web/fill
  create Job/web/migrate
  web/db/1 is at 2, and goes on at 3
  web/cache/1 is at 1, and goes on at 2
---
case: A hook that is left from an earlier life does not make an install an adoption
source:
  web:
    objects:
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: ConfigMap, name: db, release: db}
cluster:
  Job/web/setup: {owner: nobody}
expect: |
  relabel Job/web/setup
  web/db/1 is at 1, and goes on at 2
---
case: A rollback uses up a revision
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db, data: {v: "3"}}
rolledBack: web
expect: |
  web/db/1 is at 3, and goes on at 5
---
case: A rollback of an install takes the chart out of the App
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
rolledBack: web
expect: |
  web/db/1 has left
  delete ConfigMap/web/db
---
case: A release goes on in the App that takes its objects
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
  shop:
    objects:
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
      - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
app: shop
expect: |
  create Job/web/migrate
  web/db/1 is at 3, and goes on at 4
---
case: A chart that returns before anything of it is deleted goes on
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
records:
  web:
    progress: {target: without-the-chart}
    releases: {output: without-the-chart, charts: [{name: web/db/1, revision: 2, upgrade: true, departure: {left: true}}]}
expect: |
  web/db/1 is at 3, and goes on at 4
---
case: A chart that returns after it was uninstalled is installed, although it has left a claim
before:
  - web:
      objects:
        - {kind: PersistentVolumeClaim, name: db, release: db}
source:
  web:
    objects:
      - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: PersistentVolumeClaim, name: db, release: db}
records:
  web:
    releases: {charts: [{name: web/db/1, revision: 5, upgrade: true, departure: {left: true, uninstalled: true}}]}
expect: |
  create Job/web/setup
  web/db/1 is at 1, and goes on at 2
---
case: A rollback installs a chart that had left
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: ConfigMap, name: own}
rolledBack: web
cluster:
  ConfigMap/web/db: {gone: true}
  Job/web/setup: {gone: true}
expect: |
  create Job/web/setup
  web/db/1 is at 1, and goes on at 3
---
case: A key that the chart prints only in its install stays
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Secret, name: key, release: db, annotations: {helm.sh/hook: pre-install}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
cluster:
  Secret/web/key: {annotations: {helm.sh/hook: pre-install}}
expect: |
  web/db/1 is at 2, and goes on at 3
  release Secret/web/key: it is a hook that its chart no longer prints, which helm leaves too
---
case: A change waits for a hook that is at work
before:
  - web:
      objects:
        - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: ConfigMap, name: db, release: db}
source:
  web:
    objects:
      - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-install}}
      - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
entries:
  Job/web/migrate: {run: {result: ""}}
cluster:
  Job/web/migrate: {working: true}
expect: |
  waiting for at most 5m0s for the hook Job/web/migrate of the last change to end; to go on now, delete it
---
case: A request for a sync runs a hook again that has failed
before:
  - web:
      objects:
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: migrate, release: db, annotations: {helm.sh/hook: pre-upgrade}}
        - {kind: ConfigMap, name: db, release: db, data: {v: "2"}}
given: sync
records:
  web: {progress: {edition: 2}}
entries:
  Job/web/migrate: {run: {result: Degraded}}
expect: |
  rerun Job/web/migrate
  web/db/1 is at 2, and goes on at 3

---
case: A release that a rollback gives its earlier name keeps its revision
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: store, data: {v: "2"}}
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: store, data: {v: "3"}}
rolledBack: web
expect: |
  web/db/1 is at 3, and goes on at 5
  web/store/1 is at 3, and goes on at 5
