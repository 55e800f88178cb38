case: An object that holds no data is deleted, and a volume is not
given:
  cluster: [{kind: Deployment, name: web}, {kind: PersistentVolumeClaim, name: data}]
  delete: [Deployment/web/web, PersistentVolumeClaim/web/data]
expect: |
  Deployment/web/web passes
  PersistentVolumeClaim/web/data is held (Volume): deleting it may destroy its data
---
case: An approval lets it through
entries:
  PersistentVolumeClaim/web/data: {hold: {code: Volume, reason: deleting it may destroy its data, approved: true}}
given:
  cluster: [{kind: PersistentVolumeClaim, name: data}]
  delete: [PersistentVolumeClaim/web/data]
expect: |
  PersistentVolumeClaim/web/data passes
---
case: So does an App that has accepted the loss of data
given:
  intent: {acceptsLoss: true}
  cluster: [{kind: PersistentVolumeClaim, name: data}]
  delete: [PersistentVolumeClaim/web/data]
expect: |
  PersistentVolumeClaim/web/data passes
---
case: But not while the object may have moved to an App that cannot be rendered
given:
  intent: {acceptsLoss: true, unknownApps: [db]}
  cluster: [{kind: PersistentVolumeClaim, name: data}]
  delete: [PersistentVolumeClaim/web/data]
expect: |
  PersistentVolumeClaim/web/data is held (UnknownApp): it may have moved to the App db, which cannot be rendered
---
case: The owner of a volume would take it along
given:
  cluster:
    - {apiVersion: example.com/v1, kind: Database, name: orders}
    - {kind: PersistentVolumeClaim, metadata: {name: data, ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: orders, uid: orders}]}}
  delete: [Database/web/orders]
expect: |
  Database/web/orders is held (Volume): it owns PersistentVolumeClaim/web/data, whose data would go with it
---
case: A namespace is held while somebody else's object is in it
given:
  cluster:
    - {kind: Namespace, name: web}
    - {kind: Deployment, name: own}
    - {kind: ServiceAccount, name: default}
    - {kind: ConfigMap, name: made-by-hand}
  delete: [Namespace/web, Deployment/web/own]
expect: |
  Deployment/web/own passes
  Namespace/web is held (NotEmpty): it still holds ConfigMap/made-by-hand
---
case: A CRD is held while it has instances
given:
  cluster:
    - {kind: CustomResourceDefinition, name: widgets.example.com, spec: {group: example.com, names: {kind: Widget}}}
    - {apiVersion: example.com/v1, kind: Widget, name: one}
  delete: [CustomResourceDefinition/widgets.example.com]
expect: |
  CustomResourceDefinition/widgets.example.com is held (NotEmpty): its instances would go with it: Widget/web/one
---
case: A ConfigMap is held until no pod uses it
given:
  cluster:
    - {kind: ConfigMap, name: settings}
    - {kind: Pod, name: web-1, spec: {volumes: [{configMap: {name: settings}}]}}
  delete: [ConfigMap/web/settings]
expect: |
  ConfigMap/web/settings is held (InUse): Pod/web-1 still uses it, which holds it until no pod does
---
case: A Secret is held if it has data that git never had
given:
  cluster: [{kind: Secret, name: login, data: {token: c2VjcmV0}}]
  delete: [Secret/web/login]
expect: |
  Secret/web/login is held (SecretData): it has data that did not come from the source: token
---
case: A check that cannot be made holds the deletion
given:
  forbidden: PersistentVolumeClaim
  cluster: [{kind: Deployment, name: web}]
  delete: [Deployment/web/web]
expect: |
  Deployment/web/web is held (Unverified): a safety check could not be completed: persistentvolumeclaims may not be listed
---
case: What would have another tool delete its own objects is held
given:
  cluster: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: db}]
  delete: [HelmRelease/web/db]
expect: |
  HelmRelease/web/db is held (Cascades): Flux would then delete what it has deployed
---
case: A doubt that was recorded when the object left the source holds it
entries:
  Deployment/web/web: {doubt: {reason: 12 of the source's 14 objects would go at once}}
given:
  cluster: [{kind: Deployment, name: web}]
  delete: [Deployment/web/web]
expect: |
  Deployment/web/web is held (MassRemoval): 12 of the source's 14 objects would go at once
---
case: A teardown is a person's word, so that doubt does not
entries:
  Deployment/web/web: {doubt: {reason: 12 of the source's 14 objects would go at once}}
given:
  intent: {teardown: true}
  cluster: [{kind: Deployment, name: web}]
  delete: [Deployment/web/web]
expect: |
  Deployment/web/web passes
