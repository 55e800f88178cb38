case: A delete hook is made, and an App that returns is installed again
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  other:
    objects:
      - {kind: ConfigMap, name: other}
expect: |
  create Job/web/bye
  on its return: rerun Job/web/setup
---
case: A hook that has the name of an ordinary object leaves that as it is
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
        - {kind: ConfigMap, name: db, annotations: {helm.sh/hook: pre-delete}}
source:
  other:
    objects:
      - {kind: ConfigMap, name: other}
expect: |
  on its return: nothing
---
case: A run that another App has left is taken over
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
source:
  other:
    objects:
      - {kind: ConfigMap, name: other}
cluster:
  Job/web/bye: {owner: other, run: change-removal-other}
expect: |
  relabel Job/web/bye
  on its return: rerun Job/web/setup
---
case: One whose end that App has yet to see is waited for
before:
  - web:
      objects:
        - {kind: ConfigMap, name: db, release: db}
        - {kind: Job, name: setup, release: db, annotations: {helm.sh/hook: pre-install}}
        - {kind: Job, name: bye, release: db, annotations: {helm.sh/hook: pre-delete}}
    other:
      objects:
        - {kind: Job, name: bye}
source:
  other:
    objects:
      - {kind: ConfigMap, name: other}
entries:
  Job/web/bye: {run: {result: ""}}
cluster:
  Job/web/bye: {owner: other, run: change-removal-other}
expect: |
  defer web.yaml:3: Job/web/bye: the App other is running a hook of that name
  on its return: rerun Job/web/setup
