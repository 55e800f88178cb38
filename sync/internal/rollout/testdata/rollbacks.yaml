case: A rollback stands until a commit changes the App
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
given:
  rollBack: r1
  then:
    web: {objects: [{kind: Deployment, name: web, spec: {image: fixed}}]}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web runs r1, rolled back
  web runs r3
---
case: A change that no commit made does not end it
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: {inputs: same, objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
given:
  rollBack: r1
  then:
    web: {inputs: same, objects: [{kind: Deployment, name: web, spec: {image: bad, region: eu}}]}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web runs r1, rolled back
  web runs r1, rolled back
---
case: Neither does a commit that cannot be rendered
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
given:
  rollBack: r1
  then:
    web: {error: "web.yaml:1: this is not YAML"}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web runs r1, rolled back
  web runs r1, rolled back
---
case: Nor a rename
app: shop
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: &bad {objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
given:
  rollBack: r1
  then: {shop: *bad}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web runs r1, rolled back
  shop runs r1, rolled back
---
case: Nor the move of an object to another App
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}, &settings {kind: ConfigMap, name: settings}]}
  - web: {objects: [&bad {kind: Deployment, name: web, spec: {image: bad}}, *settings]}
given:
  rollBack: r1
  then:
    web: {objects: [*bad]}
    shop: {objects: [*settings]}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web runs r1, rolled back
  web runs r1, rolled back
---
case: A request lapses if the App has changed since it was made
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {image: fixed}}]}
given: {rollBack: r1, from: r2}
expect: |
  notice: the rollback by oncall has lapsed, as the App has changed since
  web runs r3
---
case: Without the output to go back to, nothing is changed
before:
  - web: {objects: [{kind: Deployment, name: web, spec: {image: good}}]}
  - web: {objects: [{kind: Deployment, name: web, spec: {image: bad}}]}
given: {rollBack: r1, outputsLost: true}
expect: |
  notice: rolling back to r1 from r2 by oncall
  web is left as it runs, until it is seen to agree with the source
---
case: A change that fails is taken back by itself, if the App says so
before:
  - web: {objects: [{kind: Deployment, name: web}]}
source:
  web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: Deployment, name: web}, {kind: Job, name: import}]}
cluster:
  Job/web/import: {health: "Degraded: it has failed 6 times"}
expect: |
  notice: rolling back to r1 from r2 automatically: Job/web/import: it has failed 6 times
  web runs r1, rolled back
---
case: A revision that has been healthy is not, whatever happens to it later
before:
  - web: {objects: [{kind: Deployment, name: web}]}
  - web: {spec: {rollout: {autoRollback: true}}, objects: [{kind: Deployment, name: web, spec: {replicas: 2}}]}
cluster:
  Deployment/web/web: {health: "Degraded: its node is gone"}
expect: |
  web runs r2
