# From github.com/external-secrets/external-secrets, apis/externalsecrets.
- groups: [external-secrets.io]
  kinds: [ExternalSecret]
  checks:
    # In place of observedGeneration, it has GENERATION-HASH. A Secret that is made once is never synced again.
    - condition: Ready=True
      when: >-
        !status.syncedResourceVersion.startsWith(string(self.metadata.generation) + '-') &&
        spec.?refreshPolicy.orValue('') != 'CreatedOnce' && !spec.?refreshInterval.orValue('').matches('^(0[hms]?)+$')
      then: progressing
      message: "'its controller has not seen the latest change'"
    - {condition: Ready=True, then: healthy}
    - {condition: Ready=False, then: failing}

- groups: [external-secrets.io]
  kinds: [SecretStore, ClusterSecretStore, PushSecret]
  checks:
    - {condition: Ready=True, then: healthy}
    - {condition: Ready=False, then: failing}
    # Some providers cannot be checked.
    - {condition: Ready=Unknown, reason: ValidationUnknown, then: healthy}

- groups: [external-secrets.io]
  kinds: [ClusterExternalSecret, ClusterPushSecret]
  checks:
    - when: size(status.failedNamespaces) > 0
      then: failing
      message: "'in the namespace ' + status.failedNamespaces[0].namespace + ': ' + status.failedNamespaces[0].?reason.orValue('failed')"
    # Earlier releases add a condition for each change, so the last one counts.
    - {condition: Ready=True, when: "status.conditions[size(status.conditions) - 1].type == 'Ready'", then: healthy}
    - {condition: Ready=False|NotReady=True|PartiallyReady=True, then: failing}

- groups: [generators.external-secrets.io]
  kinds: ["*"]
  status: optional
