apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: greeter
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: demo
  source:
    repoURL: https://git.example/org/fleet.git
    targetRevision: HEAD
    path: charts/greeter
    helm:
      valuesObject: {replicas: 2}
  destination: {server: https://kubernetes.default.svc, namespace: argocd-demo}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
