# Each line of a result is one stage. Its objects are applied together.
case: Objects are applied after those that they need
source:
  web:
    objects:
      - {kind: ValidatingWebhookConfiguration, name: check}
      - {apiVersion: example.com/v1, kind: Widget, name: one}
      - {kind: Deployment, name: web}
      - {kind: Service, name: web}
      - {kind: Secret, name: login}
      - {kind: ConfigMap, name: settings}
      - {kind: CustomResourceDefinition, name: widgets.example.com, spec: {group: example.com, names: {kind: Widget}}}
      - {kind: Namespace, name: web}
expect: |
  Namespace/web, CustomResourceDefinition/widgets.example.com
  ConfigMap/settings
  Secret/login, Service/web
  Deployment/web
  Widget/one
  ValidatingWebhookConfiguration/check
---
case: Hooks and waves come before the order of kinds
source:
  web:
    objects:
      - {kind: ConfigMap, name: late, annotations: {argocd.argoproj.io/sync-wave: "1"}}
      - {kind: Deployment, name: web}
      - {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
expect: |
  Job/migrate
  Deployment/web
  ConfigMap/late
---
case: A Job that is a hook of two phases runs in each
source:
  web:
    objects:
      - {kind: Job, name: notify, annotations: {helm.sh/hook: "pre-upgrade,post-upgrade"}}
      - {kind: Deployment, name: web}
expect: |
  Job/notify
  Deployment/web
  Job/notify-post
---
case: A hook that only makes an object exist early is merged with that object
source:
  web:
    objects:
      - {kind: ServiceAccount, name: migrator}
      - {kind: ServiceAccount, name: migrator, annotations: {helm.sh/hook: "pre-install,post-upgrade"}}
      - {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-install}}
expect: |
  ServiceAccount/migrator
  Job/migrate
---
case: An object waits for the one that it depends on
source:
  web:
    objects:
      - {kind: ConfigMap, name: address, annotations: {config.kubernetes.io/depends-on: apps/namespaces/web/Deployment/db}}
      - {kind: Deployment, name: db}
expect: |
  Deployment/db
  ConfigMap/address
---
case: What is not applied is told
source:
  web:
    objects:
      - {kind: Job, name: cleanup, annotations: {helm.sh/hook: pre-delete}}
      - {kind: Job, name: backup, annotations: {helm.sh/hook: "pre-upgrade,pre-rollback"}}
      - {kind: ConfigMap, name: local, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
expect: |
  Job/backup
  notice: web.yaml:1: Job cleanup is not applied: trimtab does not run the hook phase pre-delete
  notice: web.yaml:2: Job backup is not run for its hook phase pre-rollback
  notice: web.yaml:3: ConfigMap local is not applied: it is marked kustomize.toolkit.fluxcd.io/ssa: Ignore
---
case: A wave must be a number
source:
  web:
    objects:
      - {kind: ConfigMap, name: settings, annotations: {argocd.argoproj.io/sync-wave: first}}
expect: |
  error: web.yaml:1: ConfigMap settings: argocd.argoproj.io/sync-wave is "first", but must be a whole number
---
case: A Secret's data must be base64, and the error does not quote it
source:
  web:
    objects:
      - {kind: Secret, name: login, data: {password: not base64}}
expect: |
  error: web.yaml:1: Secret login: the value of data.password is not base64; encode it, or move it to stringData
---
case: A Secret's values must be text
source:
  web:
    objects:
      - {kind: Secret, name: login, stringData: {pin: 1234}}
expect: |
  error: web.yaml:1: Secret login: the value of stringData.pin is not text; quote it
---
case: No App may write trimtab's records
source:
  web:
    objects:
      - {kind: ConfigMap, name: trimtab.app.other, namespace: trimtab-system}
expect: |
  error: web.yaml:1: ConfigMap trimtab.app.other: in trimtab-system, names that start with "trimtab." and labels that start with "state.trimtab.dev/" are kept for trimtab's records
