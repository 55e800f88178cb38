case: Another tool's object is not taken
source:
  web: {objects: [{kind: ConfigMap, name: settings}]}
cluster:
  ConfigMap/web/settings: {owner: nobody, tool: Helm}
expect: |
  refuse web.yaml:1: ConfigMap/web/settings: it belongs to Helm; diff --adopt shows what taking it over would change; to do so, stop that tool from managing it, and use --adopt or the App's adopt: true
---
case: Unless it is to be adopted
adopt: true
source:
  web: {objects: [{kind: ConfigMap, name: settings}]}
cluster:
  ConfigMap/web/settings: {owner: nobody, tool: Helm}
expect: |
  update ConfigMap/web/settings, adopting it
---
case: Of two Apps that declare an object, the one that had it keeps it
before:
  - shop: {objects: [{kind: ConfigMap, name: settings}]}
source:
  shop: {objects: [{kind: ConfigMap, name: settings}]}
  web: {objects: [{kind: ConfigMap, name: settings}]}
expect: |
  refuse web.yaml:1: ConfigMap/web/settings: the App shop declares it too, and had it first; remove it from one of them
---
case: An object that another App has let go of is taken
before:
  - shop: {objects: [{kind: ConfigMap, name: settings}, {kind: ConfigMap, name: own}]}
source:
  shop: {objects: [{kind: ConfigMap, name: own}]}
  web: {objects: [{kind: ConfigMap, name: settings}]}
expect: |
  update ConfigMap/web/settings
---
case: An ad-hoc App takes nothing that exists, since its teardown would delete that
purpose: hosted
source:
  web: {objects: [{kind: ConfigMap, name: settings}]}
cluster:
  ConfigMap/web/settings: {owner: nobody}
expect: |
  refuse web.yaml:1: ConfigMap/web/settings: it exists already; choose another name, or to have it deleted with this App, take it over with --adopt
---
case: A preview needs a namespace of its own
purpose: hosted
source:
  web: {terms: {home: web}, objects: [{kind: Namespace, name: web}]}
cluster:
  Namespace/web: {owner: nobody}
expect: |
  refuse web.yaml:1: Namespace/web: it exists already, and this App needs a namespace of its own
