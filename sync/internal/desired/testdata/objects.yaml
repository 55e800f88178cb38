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
case: A Job that is a hook of two phases to Argo CD runs in each under another name
source:
  web:
    objects:
      - {kind: Job, name: notify, annotations: {argocd.argoproj.io/hook: "PreSync,PostSync"}}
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
      - {kind: ServiceAccount, name: migrator, annotations: {helm.sh/hook: "pre-install,post-upgrade", helm.sh/hook-weight: "-1"}}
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
      - {kind: Job, name: cleanup, annotations: {helm.sh/hook: "pre-install,pre-delet"}}
      - {kind: Job, name: backup, annotations: {argocd.argoproj.io/hook: Skip}}
      - {kind: ConfigMap, name: local, annotations: {kustomize.toolkit.fluxcd.io/ssa: Ignore}}
expect: |
  notice: web.yaml:1: Job cleanup is not applied: helm.sh/hook names the unknown phase "pre-delet", for which helm skips it too
  notice: web.yaml:2: Job backup is not applied: it is marked argocd.argoproj.io/hook: Skip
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
---
case: Helm's hooks go one at a time, by weight, name and kind, and a weight that is no number is 0
source:
  web:
    objects:
      - {kind: Job, name: b, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: ""}}
      - {kind: ServiceAccount, name: b, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: never}}
      - {kind: ConfigMap, name: c, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: heavy}}
      - {kind: Job, name: a, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: z, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}}
      - {kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}
expect: |
  Job/z
  Job/a
  ServiceAccount/b
  Job/b
  ConfigMap/c
---
case: A mistake in a phase of Argo CD's is an error
source:
  web:
    objects:
      - {kind: Job, name: migrate, annotations: {argocd.argoproj.io/hook: PreSink}}
expect: |
  error: web.yaml:1: Job migrate: argocd.argoproj.io/hook names the unknown phase "presink"; use one such as PreSync
---
case: An aggregated role comes after its parts, and so is pruned before them
source:
  web:
    objects:
      - {kind: ClusterRole, name: whole, aggregationRule: {}}
      - {kind: ClusterRole, name: part}
expect: |
  ClusterRole/part
  ClusterRole/whole
