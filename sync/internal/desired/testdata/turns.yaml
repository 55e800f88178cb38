case: A hook of Helm's has a turn for each of its events
source:
  web:
    objects:
      - {kind: Job, name: check, release: db, annotations: {helm.sh/hook: "pre-install,post-install,post-rollback,pre-delete,test"}}
expect: |
  install, before: Job check
  install, after: Job check
  rollback, after: Job check
  removal, before: Job check
  test, last: Job check
---
case: With helm.test, a test comes last in an install and an upgrade
source:
  web:
    spec: {helm: {test: true}}
    objects:
      - {kind: Pod, name: check, annotations: {helm.sh/hook: test}}
expect: |
  install, last: Pod check
  upgrade, last: Pod check
  test, last: Pod check
---
case: One that is declared twice has the turns of both
source:
  web:
    objects:
      - {kind: ConfigMap, name: note, annotations: {helm.sh/hook: pre-install}}
      - {kind: ConfigMap, name: note, annotations: {helm.sh/hook: post-upgrade}}
expect: |
  install, before: ConfigMap note
  upgrade, after: ConfigMap note
---
case: A Job of Argo CD's that also runs for a failure has another name then
source:
  web:
    objects:
      - {kind: Job, name: notify, annotations: {argocd.argoproj.io/hook: "PostSync,SyncFail"}}
expect: |
  install, after: Job notify
  upgrade, after: Job notify
  rollback, after: Job notify
  failure, after: Job notify-fail
