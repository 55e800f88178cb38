case: A hook of two phases runs in each under its own name, and so does what it needs
source:
  web:
    objects:
      - {kind: ServiceAccount, name: admission, annotations: {helm.sh/hook: "pre-install,post-install", helm.sh/hook-delete-policy: hook-succeeded}}
      - {kind: Job, name: certificates, annotations: {helm.sh/hook: "pre-install,post-install"}}
      - {kind: Deployment, name: web}
expect: |
  create ServiceAccount/web/admission
  create Job/web/certificates
  delete ServiceAccount/web/admission
  create Deployment/web/web
  create ServiceAccount/web/admission
  rerun Job/web/certificates
  delete ServiceAccount/web/admission
  all is applied
---
case: The second of two Jobs waits for the first, and their ServiceAccount stays meanwhile
source:
  web:
    objects:
      - {kind: Job, name: second, annotations: {helm.sh/hook: pre-install}}
      - {kind: Job, name: first, annotations: {helm.sh/hook: pre-install}}
      - {kind: ServiceAccount, name: account, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
cluster:
  Job/web/first: {health: "Progressing: 1 active"}
expect: |
  create ServiceAccount/web/account
  create Job/web/first
  waiting for Job/web/first: 1 active
---
case: After a failure, the hooks that have succeeded go too
source:
  web:
    objects:
      - {kind: ServiceAccount, name: account, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
      - {kind: Job, name: first, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-failed}}
      - {kind: Job, name: second, annotations: {helm.sh/hook: pre-install}}
cluster:
  Job/web/first: {health: "Degraded: it has failed"}
expect: |
  create ServiceAccount/web/account
  create Job/web/first
  delete Job/web/first
  delete ServiceAccount/web/account
  stopped at Job/web/first: it has failed
---
case: A hook that is neither a Job nor a Pod is not waited for, and no policy deletes a claim
source:
  web:
    objects:
      - {kind: PersistentVolumeClaim, name: data, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
      - {kind: Deployment, name: web}
cluster:
  PersistentVolumeClaim/web/data: {health: "Progressing: not bound"}
expect: |
  create PersistentVolumeClaim/web/data
  create Deployment/web/web
  all is applied
---
case: A post hook does not wait for the pods
source:
  web:
    objects:
      - {kind: Job, name: seed, annotations: {helm.sh/hook: post-install}}
      - {kind: Deployment, name: web}
cluster:
  Deployment/web/web: {health: "Progressing: 0 of 1 replicas are ready"}
expect: |
  create Deployment/web/web
  create Job/web/seed
  all is applied
---
case: With helm.wait it does
source:
  web:
    spec: {helm: {wait: true}}
    objects:
      - {kind: Job, name: seed, annotations: {helm.sh/hook: post-install}}
      - {kind: Deployment, name: web}
cluster:
  Deployment/web/web: {health: "Progressing: 0 of 1 replicas are ready"}
expect: |
  create Deployment/web/web
  waiting for Deployment/web/web: 0 of 1 replicas are ready
---
case: So does a test, which comes last
source:
  web:
    spec: {helm: {test: true}}
    objects:
      - {kind: Pod, name: check, annotations: {helm.sh/hook: test}}
      - {kind: Job, name: seed, annotations: {helm.sh/hook: post-install}}
      - {kind: Deployment, name: web}
cluster:
  Deployment/web/web: {health: "Progressing: 0 of 1 replicas are ready"}
expect: |
  create Deployment/web/web
  create Job/web/seed
  waiting for Deployment/web/web: 0 of 1 replicas are ready
---
case: A hook of any kind is made only on its own occasion
source:
  web:
    objects:
      - {kind: ConfigMap, name: later, annotations: {helm.sh/hook: pre-upgrade}}
      - {apiVersion: unserved.example/v1, kind: Backup, name: later, annotations: {helm.sh/hook: pre-rollback}}
      - {kind: Pod, name: check, annotations: {helm.sh/hook: test}}
      - {kind: Deployment, name: web}
expect: |
  create Deployment/web/web
  all is applied
---
case: One that is declared twice has each manifest in its turn
source:
  web:
    objects:
      - {kind: ConfigMap, name: note, data: {at: end}, annotations: {helm.sh/hook: post-install}}
      - {kind: ConfigMap, name: note, data: {at: start}, annotations: {helm.sh/hook: pre-install}}
      - {kind: Deployment, name: web}
expect: |
  create ConfigMap/web/note
  create Deployment/web/web
  update ConfigMap/web/note
  all is applied
---
case: A rollback runs the rollback hooks of the output that it returns to, and Argo CD's
before:
  - web:
      objects:
        - &upgrade {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-upgrade}}
        - {kind: Job, name: undo, annotations: {helm.sh/hook: pre-rollback}}
        - &sync {kind: Job, name: notify, annotations: {argocd.argoproj.io/hook: PostSync}}
        - {kind: Deployment, name: web}
  - web: {objects: [*upgrade, *sync, {kind: Deployment, name: web, spec: {replicas: 2}}]}
rolledBack: web
expect: |
  create Job/web/undo
  update Deployment/web/web
  rerun Job/web/notify
  all is applied
---
case: A ServiceAccount of Argo CD's stays until the last hook has ended
source:
  web:
    objects:
      - {kind: ServiceAccount, name: account, annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded}}
      - {kind: Job, name: notify, annotations: {argocd.argoproj.io/hook: PostSync}}
cluster:
  Job/web/notify: {health: "Progressing: 1 active"}
expect: |
  create ServiceAccount/web/account
  create Job/web/notify
  waiting for Job/web/notify: 1 active
---
case: A change of nothing but a delete hook runs no hook
before:
  - web: {objects: [&migrate {kind: Job, name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, {kind: Deployment, name: web}]}
source:
  web: {objects: [*migrate, {kind: Deployment, name: web}, {kind: Job, name: bye, annotations: {helm.sh/hook: pre-delete}}]}
expect: |
  all is applied
