# kubectl apply -k examples/install
namespace: trimtab-system
resources: [rbac.yaml, deployment.yaml]
images:
  - {name: trimtab, newName: registry.example/trimtab, newTag: dev}
configMapGenerator:
  # The name has no hash: the daemon reloads the file, and need not restart.
  - name: trimtab-config
    files: [config.yaml]
    options: {disableNameSuffixHash: true}
