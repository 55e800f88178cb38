case: a Job that is forced and replaced runs again when something else in its App changes
before:
  - web:
      objects:
        - &job {apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}}
source:
  web:
    objects: [*job, {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]
expect: |
  create ConfigMap/web/a
  update Job/web/seed
---
case: it does not run again while its App stays the same
before:
  - web:
      objects:
        - {apiVersion: batch/v1, kind: Job, metadata: {name: seed, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}}
expect: |
  none Job/web/seed
