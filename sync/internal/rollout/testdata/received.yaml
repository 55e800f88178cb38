case: An object that has moved in goes back to the last healthy version that its old App had
before:
  - web: &web {objects: [{kind: ConfigMap, name: web, spec: 1}]}
    worker: {objects: [{kind: Deployment, name: api, spec: 1}]}
  - web: *web
    worker: {objects: [{kind: Deployment, name: api, spec: 2}, {kind: Service, name: api}]}
  - web: *web
    worker: {objects: [{kind: Deployment, name: api, spec: 3}, {kind: Service, name: api}]}
source:
  web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: ConfigMap, name: web, spec: 4}, {kind: Deployment, name: api, spec: 4}]}
  worker: {objects: [{kind: Service, name: api}]}
cluster:
  Deployment/web/api: {health: "Degraded: no such image"}
expect: |
  ConfigMap/web/web 1 []
  Deployment/web/api 3 []
  rolled back from r4 automatically: Deployment/web/api: no such image
---
case: It brings its ignore rules and the configuration that it names, and no Job
before:
  - web: {objects: [{kind: ConfigMap, name: web, spec: 1}]}
    worker:
      spec: {ignore: [{paths: [/spec/replicas]}]}
      objects:
        - {kind: Deployment, name: api, spec: {configMaps: [settings-1, shared]}}
        - {kind: ConfigMap, name: settings-1, spec: 1}
        - {kind: ConfigMap, name: settings-1, namespace: other, spec: 1}
        - {kind: ConfigMap, name: shared, spec: 1}
        - {kind: ConfigMap, name: unused, spec: 1}
        - {kind: Job, name: import, spec: 1}
source:
  web:
    spec: {rollout: {autoRollback: true}}
    objects: [{kind: Deployment, name: api, spec: [settings-2]}, {kind: ConfigMap, name: settings-2}, {kind: Job, name: import, spec: 2}]
  worker: {objects: [{kind: ConfigMap, name: shared, spec: 1}]}
cluster:
  Deployment/web/api: {health: "Degraded: no such image"}
expect: |
  ConfigMap/web/web 1 []
  ConfigMap/web/settings-1 1 [/spec/replicas]
  Deployment/web/api map[configMaps:[settings-1 shared]] [/spec/replicas]
  rolled back from r2 automatically: Deployment/web/api: no such image
---
case: It brings the pull secret of its account, and nothing that only shares a name with one of its values
before:
  - web: {objects: [{kind: ConfigMap, name: web, spec: 1}]}
    worker:
      objects:
        - {kind: Deployment, name: api, spec: {labels: {app: shop}, serviceAccountName: runner}}
        - {kind: ServiceAccount, name: runner, spec: 1, imagePullSecrets: [{name: pull}]}
        - {kind: Secret, name: pull, spec: 1}
        - {kind: ConfigMap, name: api, spec: 1}
        - {kind: ConfigMap, name: shop, spec: 1}
        - {kind: ConfigMap, name: runner, spec: 1}
source:
  web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: Deployment, name: api, spec: 2}]}
cluster:
  Deployment/web/api: {health: "Degraded: no such image"}
expect: |
  ServiceAccount/web/runner 1 []
  ConfigMap/web/web 1 []
  Secret/web/pull 1 []
  Deployment/web/api map[labels:map[app:shop] serviceAccountName:runner] []
  rolled back from r2 automatically: Deployment/web/api: no such image
---
case: One that has never been healthy stays as it is, and the message says so
before:
  - web: {objects: [{kind: ConfigMap, name: web, spec: 1}]}
    worker: {objects: [{kind: Deployment, name: api, spec: 1}]}
records:
  worker: {outputs: [{healthy: false}]}
source:
  web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: Deployment, name: api, spec: 2}]}
cluster:
  Deployment/web/api: {health: "Degraded: no such image"}
expect: |
  ConfigMap/web/web 1 []
  rolled back from r2 automatically: Deployment/web/api: no such image; Deployment/web/api stays as it is, since no earlier healthy version of it is stored
---
case: One that has moved back and has left the source is not made again
before:
  - &first
    web: &web {objects: [{kind: ConfigMap, name: web, spec: 1}]}
    worker: {objects: [{kind: Deployment, name: api}, &stays {kind: ConfigMap, name: worker}]}
  - web: {objects: [{kind: ConfigMap, name: web, spec: 1}, {kind: Deployment, name: api}]}
    worker: {objects: [*stays]}
  - *first
source:
  web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: Deployment, name: web}]}
  worker: {objects: [*stays]}
cluster:
  Deployment/web/web: {health: "Degraded: no such image"}
expect: |
  ConfigMap/web/web 1 []
  rolled back from r4 automatically: Deployment/web/web: no such image
---
case: The earlier version outlasts a rename, beside an object of its name in another namespace
app: shop
before:
  - web: {objects: [&own {kind: Deployment, name: api, namespace: other, spec: 1}]}
    worker: {objects: [{kind: Deployment, name: api, spec: 1}, &stays {kind: ConfigMap, name: worker}]}
source:
  web: &bad {spec: {rollout: {autoRollback: true}}, objects: [*own, {kind: Deployment, name: api, spec: 2}]}
  worker: {objects: [*stays]}
cluster:
  Deployment/web/api: {health: "Degraded: no such image"}
given:
  then: {shop: *bad, worker: {objects: [*stays]}}
expect: |
  Deployment/other/api 1 []
  Deployment/web/api 1 []
  rolled back from r2 automatically: Deployment/web/api: no such image
