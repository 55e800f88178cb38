apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: demo, namespace: argocd}
spec:
  sourceRepos: [https://git.example/org/fleet.git]
  destinations: [{server: https://kubernetes.default.svc, namespace: argocd-demo}]
