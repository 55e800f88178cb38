case: Dependencies are followed all the way
source:
  crds: {}
  db: {spec: {dependsOn: [crds]}}
  web: {spec: {dependsOn: [db]}}
expect: |
  crds needs [] and is needed by [db web]
  db needs [crds] and is needed by [web]
  web needs [crds db] and is needed by []
---
case: A cycle and an App that does not exist are named
source:
  a: {spec: {dependsOn: [b]}}
  b: {spec: {dependsOn: [a]}}
  web: {spec: {dependsOn: [cache]}}
expect: |
  a cannot be ordered: dependsOn forms a cycle: a -> b -> a; remove one of the dependencies
  b cannot be ordered: dependsOn forms a cycle: b -> a -> b; remove one of the dependencies
  web cannot be ordered: web depends on the App cache, which the source does not declare
---
case: An App that takes most of a removed one's objects is its new name
before:
  - web: {objects: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]}
source:
  shop: {objects: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]}
expect: |
  shop is the new name of web
  web gives objects to [shop]
---
case: An object that leaves an App which stays only moves
before:
  - web: {objects: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]}
source:
  web: {objects: [{kind: ConfigMap, name: a}]}
  shop: {objects: [{kind: ConfigMap, name: b}]}
expect: |
  web gives objects to [shop]
---
case: An App that renders nothing any more looks like an accident
before:
  - web: {objects: [{kind: ConfigMap, name: a}]}
source:
  web: {}
expect: |
  the deletions of web are in doubt: the path web holds no objects, so the App would lose everything
---
case: So does a source with no App
before:
  - web: {objects: [{kind: ConfigMap, name: a}]}
source: {}
expect: |
  the deletions of web are in doubt: the source declares no App, so it would lose everything
---
case: A rollback leaves out what came later, and the source's mark still protects that
before:
  - web: {objects: [{kind: ConfigMap, name: a}]}
  - web:
      objects:
        - {kind: ConfigMap, name: a}
        - {kind: ConfigMap, name: b, annotations: {trimtab.dev/prune: keep}}
rolledBack: web
expect: |
  the rollback of web leaves out ConfigMap/web/b whose mark is keep
---
case: A rollback takes no object back from the App that has it now
before:
  - web: {objects: [{kind: ConfigMap, name: a}, {kind: ConfigMap, name: b}]}
source:
  web: {objects: [{kind: ConfigMap, name: a}]}
  shop: {objects: [{kind: ConfigMap, name: b}]}
rolledBack: web
expect: |
  web gives objects to [shop]
