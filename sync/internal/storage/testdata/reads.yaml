case: An App that takes an object reads the giver's output and its own
before:
  - web: {objects: [{kind: ConfigMap, name: web}]}
    worker: {objects: [{kind: Deployment, name: api}]}
source:
  web: {objects: [{kind: ConfigMap, name: web}, {kind: Deployment, name: api}]}
expect: |
  2 reads
---
case: One that has never been healthy reads neither
before:
  - web: {objects: [{kind: ConfigMap, name: web}]}
    worker: {objects: [{kind: Deployment, name: api}]}
records:
  web: {outputs: [{healthy: false}]}
source:
  web: {objects: [{kind: ConfigMap, name: web}, {kind: Deployment, name: api}]}
expect: |
  0 reads
