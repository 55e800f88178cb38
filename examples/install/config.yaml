apiVersion: trimtab.dev/v1alpha1
kind: Configuration
stateDir: /var/cache/trimtab
sources:
  # With this folder in the repository, trimtab manages its own installation.
  - name: platform
    git:
      url: https://git.example/org/platform.git
      auth: {tokenFile: /run/trimtab/token}
server: {address: ":8470", tokenFile: /run/trimtab/api-token}
health: {address: ":8471"}
leaderElection: {enabled: true}
