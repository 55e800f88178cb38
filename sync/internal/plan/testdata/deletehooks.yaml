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
