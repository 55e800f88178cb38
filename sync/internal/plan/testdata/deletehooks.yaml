case: An App that leaves the source runs its delete hooks
before:
  - web: {objects: [{kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}, {kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}, {kind: ConfigMap, name: c}]}
source:
  other: {objects: [{kind: ConfigMap, name: other}]}
expect: |
  they run
---
case: One that is renamed does not
before:
  - web: {objects: [&bye {kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}, &a {kind: ConfigMap, name: a}, &b {kind: ConfigMap, name: b}, {kind: ConfigMap, name: c}]}
source:
  shop: {objects: [*bye, *a, *b]}
expect: |
  they do not run, and hold nothing
---
case: If another App takes some of its objects, a person decides
before:
  - web: {objects: [{kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}, &a {kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}, {kind: ConfigMap, name: c}]}
source:
  shop: {objects: [*a]}
expect: |
  deletions are held, as Job bye does not run
---
case: That is remembered once they have moved
before:
  - web: {objects: [{kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}, {kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}, {kind: ConfigMap, name: c}]}
source:
  other: {objects: [{kind: ConfigMap, name: other}]}
records:
  web: {progress: {removal: {moved: true}}}
expect: |
  deletions are held, as Job bye does not run
---
case: So it is if the hooks were never stored
before:
  - web: {objects: [{kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}, {kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}, {kind: ConfigMap, name: c}]}
source:
  other: {objects: [{kind: ConfigMap, name: other}]}
records:
  web: {outputs: []}
expect: |
  deletions are held, as Job bye does not run
---
case: A chart leaves an App that stays
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
expect: |
  they run
---
case: A chart gets a new release name, and so do its objects
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
      - {kind: ConfigMap, name: store, release: store}
expect: |
  they run
---
case: A chart is replaced by manifests of the same objects
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
      - {kind: ConfigMap, name: db}
      - {kind: Service, name: db}
expect: |
  they do not run, and hold nothing
---
case: A chart leaves an App that keeps one of its objects
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
      - {kind: ConfigMap, name: db}
expect: |
  deletions are held, as Job bye does not run
---
case: A chart leaves, and another App takes one of its objects
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
  shop:
    objects:
      - {kind: ConfigMap, name: db}
app: web
expect: |
  deletions are held, as Job bye does not run
---
case: A chart moves to another App, and drops an object on the way
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  web:
    objects:
      - {kind: ConfigMap, name: own}
  shop:
    objects:
      - {kind: ConfigMap, name: db, release: db}
app: web
expect: |
  they do not run, and hold nothing
---
case: A rollback takes back a chart that was installed
before:
  - web:
      objects:
        - {kind: ConfigMap, name: own}
  - web:
      objects:
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
rolledBack: web
expect: |
  they run
---
case: An App is renamed, and drops a chart on the way
before:
  - web:
      objects:
        - {kind: ConfigMap, name: a}
        - {kind: ConfigMap, name: b}
        - {kind: ConfigMap, name: own}
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Service, name: db, release: db}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  shop:
    objects:
      - {kind: ConfigMap, name: own}
      - {kind: ConfigMap, name: a}
      - {kind: ConfigMap, name: b}
app: web
expect: |
  they run
