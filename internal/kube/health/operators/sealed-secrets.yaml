# From github.com/bitnami-labs/sealed-secrets, pkg/apis/sealedsecrets/v1alpha1.
- groups: [bitnami.com]
  kinds: [SealedSecret]
  checks:
    - {condition: Synced=True, then: healthy}
    - {condition: Synced=False, then: failing}
