case: An exported manifest loses what the server set, and gains its owner's labels
source:
  web:
    objects:
      - kind: Deployment
        metadata: {name: web, uid: "1234", resourceVersion: "7", labels: {team: shop}}
        status: {replicas: 3}
expect: |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      team: shop
      trimtab.dev/app: web
      trimtab.dev/origin: trimtab
      trimtab.dev/source: platform
    name: web
    namespace: web
---
case: A Secret's stringData is sent as data, so that a key which leaves it is removed
source:
  web:
    objects:
      - {kind: Secret, name: login, stringData: {user: admin}}
expect: |
  apiVersion: v1
  data:
    user: YWRtaW4=
  kind: Secret
  metadata:
    labels:
      trimtab.dev/app: web
      trimtab.dev/origin: trimtab
      trimtab.dev/source: platform
    name: login
    namespace: web
---
case: An empty caBundle is left to its injector
source:
  web:
    objects:
      - {kind: ValidatingWebhookConfiguration, name: check, webhooks: [{name: check.example, clientConfig: {caBundle: Cg==}}]}
expect: |
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    labels:
      trimtab.dev/app: web
      trimtab.dev/origin: trimtab
      trimtab.dev/source: platform
    name: check
  webhooks:
  - clientConfig: {}
    name: check.example
---
case: The rules of an aggregated role are left to its controller
source:
  web:
    objects:
      - {kind: ClusterRole, name: all, aggregationRule: {}, rules: []}
expect: |
  aggregationRule: {}
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    labels:
      trimtab.dev/app: web
      trimtab.dev/origin: trimtab
      trimtab.dev/source: platform
    name: all
