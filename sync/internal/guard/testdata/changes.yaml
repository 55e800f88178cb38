case: A volume is not recreated for a change without approval
given:
  cluster: [{kind: PersistentVolumeClaim, name: data}]
  recreate: PersistentVolumeClaim/web/data
expect: |
  PersistentVolumeClaim/web/data is held (Volume): it must be deleted and created again to change, and deleting it may destroy its data
---
case: A Secret's value that did not come from git is not replaced
given:
  cluster: [{kind: Secret, name: login, data: {token: c2VjcmV0}}]
  update: {kind: Secret, name: login, data: {token: b3RoZXI=}}
expect: |
  Secret/web/login is held (ReplacesData): it would replace data that did not come from the source: token
---
case: Another key may be added beside it
given:
  cluster: [{kind: Secret, name: login, data: {token: c2VjcmV0}}]
  update: {kind: Secret, name: login, data: {user: b3RoZXI=}}
expect: |
  Secret/web/login passes
---
case: A generated password is not dropped while a volume may need it
entries:
  Secret/web/login: {generated: password}
given:
  cluster: [{kind: Secret, name: login, data: {password: c2VjcmV0}}, {kind: PersistentVolumeClaim, name: data}]
  update: {kind: Secret, name: login}
expect: |
  Secret/web/login is held (ReplacesData): its generated password would be lost, which the data in PersistentVolumeClaim/web/data may need
---
case: A StatefulSet is not scaled down if its claims would go
given:
  cluster:
    - kind: StatefulSet
      name: db
      spec: {replicas: 2, volumeClaimTemplates: [{metadata: {name: data}}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}
    - {kind: PersistentVolumeClaim, name: data-db-0}
    - {kind: PersistentVolumeClaim, name: data-db-1}
  update: {kind: StatefulSet, name: db, spec: {replicas: 1}}
expect: |
  StatefulSet/web/db is held (ScalesVolumes): scaling it down would delete the claims data-db-1, as it has whenScaled: Delete
