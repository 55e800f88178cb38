# The gate, in the package guard, may still hold what is to be deleted here.
case: What leaves the source is deleted in the reverse of its order
before:
  - web: {objects: [{kind: ConfigMap, name: stays}, {kind: ConfigMap, name: settings}, {kind: Deployment, name: web}]}
source:
  web: {objects: [{kind: ConfigMap, name: stays}]}
expect: |
  none ConfigMap/web/stays
  delete Deployment/web/web
  delete ConfigMap/web/settings
---
case: Nothing is deleted that is gone, going, somebody else's or marked
before:
  - web:
      objects:
        - &stays {kind: ConfigMap, name: stays}
        - {kind: ConfigMap, name: gone}
        - {kind: ConfigMap, name: going}
        - {kind: ConfigMap, name: taken}
        - {kind: ConfigMap, name: marked-by-hand}
        - {kind: ConfigMap, name: marked-in-git, annotations: {trimtab.dev/prune: keep}}
        - {kind: Namespace, name: kube-system}
source:
  web: {objects: [*stays]}
cluster:
  ConfigMap/web/gone: {gone: true}
  ConfigMap/web/going: {deleting: true}
  ConfigMap/web/taken: {owner: other/app}
  ConfigMap/web/marked-by-hand: {annotations: {trimtab.dev/prune: keep}}
expect: |
  none ConfigMap/web/stays
  dying ConfigMap/web/going
  forget ConfigMap/web/gone
  release ConfigMap/web/marked-by-hand: it is marked trimtab.dev/prune: keep
  release ConfigMap/web/marked-in-git: the source has marked it to be kept
  forget ConfigMap/web/taken
  release Namespace/kube-system: it is a system namespace
---
case: An App that does not prune releases its objects
before:
  - web: {objects: [{kind: ConfigMap, name: stays}, {kind: ConfigMap, name: settings}]}
source:
  web: {spec: {prune: none}, objects: [{kind: ConfigMap, name: stays}]}
expect: |
  none ConfigMap/web/stays
  release ConfigMap/web/settings: the App has prune: none
---
case: What goes missing with a change of flags is in doubt
before:
  - web: {objects: [{kind: ConfigMap, name: stays}, {kind: ConfigMap, name: settings}]}
source:
  web: {objects: [{kind: ConfigMap, name: stays}]}
records:
  web: {settings: {ref: main}}
expect: |
  none ConfigMap/web/stays
  delete ConfigMap/web/settings: in doubt, as it went missing when --ref changed from "main" to "", not through a change in the source
---
case: So is what the source lacks after a restore
before:
  - web: {objects: [{kind: ConfigMap, name: stays}, {kind: ConfigMap, name: settings}]}
source:
  web: {objects: [{kind: ConfigMap, name: stays}]}
records:
  web: {progress: {unprotected: true}}
expect: |
  none ConfigMap/web/stays
  delete ConfigMap/web/settings: in doubt, as the cluster has lost state, as in a restore, and that may have undone what protected it
---
case: And all of an App's objects, if others replace them at once
before:
  - web: {objects: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]}
source:
  web: {objects: [{kind: ConfigMap, name: c}]}
expect: |
  create ConfigMap/web/c
  its namespace is created first
  delete ConfigMap/web/a: in doubt, as none of the App's objects is left in the source
  delete ConfigMap/web/b: in doubt, as none of the App's objects is left in the source
---
case: A removed App deletes nothing until the one that takes its objects is healthy
before:
  - web: {objects: [{kind: ConfigMap, name: moves}, {kind: Deployment, name: old}]}
source:
  shop: {objects: [{kind: ConfigMap, name: moves}, {kind: Deployment, name: new}]}
expect: |
  delete Deployment/web/old
  move ConfigMap/web/moves: waits for the App shop to take it
  deletions wait: the App shop may bring its replacement, and is not yet applied and healthy
