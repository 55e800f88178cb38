# One Application for each folder under services/.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: services, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example/org/fleet.git
        revision: HEAD
        directories: [{path: services/*}]
  template:
    metadata:
      name: "{{.path.basename}}"
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: demo
      source:
        repoURL: https://git.example/org/fleet.git
        targetRevision: HEAD
        path: "{{.path.path}}"
      destination: {server: https://kubernetes.default.svc, namespace: argocd-demo}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
