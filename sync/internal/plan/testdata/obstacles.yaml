case: what leaves any App may give way, and so may what changes along with the new object
before:
  - web:
      objects:
        - &same {apiVersion: v1, kind: ConfigMap, metadata: {name: same}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: changed}}
        - &moved {apiVersion: v1, kind: ConfigMap, metadata: {name: moved}}
    other:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}]
source:
  web:
    objects:
      - *same
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: changed}, data: {a: b}}
  other: {objects: [*moved]}
expect: |
  ConfigMap/web/changed must change first
  ConfigMap/web/old must be deleted first
  the App other must first delete ConfigMap/web/theirs
---
case: nothing gives way that is kept, or that an App which cannot be rendered may still declare
before:
  - web:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {trimtab.dev/prune: keep}}}]
    broken:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: unknown}}]
    careful:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: released}}]
source:
  web:
    objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}]
  broken: {error: a typo}
  careful: {spec: {prune: none}}
expect: ""
