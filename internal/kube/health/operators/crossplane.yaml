# From github.com/crossplane/crossplane, apis. Composite resources have groups of
# their own, and the general reading knows their Ready and Synced.
- groups: [pkg.crossplane.io]
  kinds: [Provider, Configuration, Function, "*Revision"]
  checks:
    - {when: "self.metadata.annotations['crossplane.io/paused'] == 'true'", then: paused}
    - {condition: .*Healthy=False, reason: AwaitingActivation, then: progressing}
    - {condition: .*Healthy=False, then: failing}
    - {condition: Installed=False|.*Healthy=Unknown, then: progressing}
    - {condition: .*Healthy=True, then: healthy}

- groups: [apiextensions.crossplane.io]
  kinds: [CompositeResourceDefinition, ManagedResourceDefinition, ManagedResourceActivationPolicy]
  checks:
    - {condition: Established=False, reason: InactiveManagedResource, then: paused}
    - {condition: Healthy=False, then: failing}
    - {condition: (Established|Offered)=(False|Unknown), then: progressing}
    - {condition: (Established|Healthy)=True, then: healthy}

- groups: [ops.crossplane.io]
  kinds: [Operation, CronOperation, WatchOperation]
  checks:
    - {when: "self.metadata.annotations['crossplane.io/paused'] == 'true'", then: paused}
    - {condition: Succeeded=False, then: failed}
    - {condition: (Synced|ValidPipeline|Scheduling|Watching)=False, then: failing}
    - {condition: Succeeded=Unknown, then: running}
    - {condition: (Succeeded|Scheduling|Watching)=True, then: healthy}

# These are settings. A ProviderConfig has no status until something uses it.
- groups: ["*.crossplane.io", "*.upbound.io"]
  kinds:
    - ProviderConfig
    - ClusterProviderConfig
    - ProviderConfigUsage
    - Composition
    - CompositionRevision
    - EnvironmentConfig
    - DeploymentRuntimeConfig
    - ControllerConfig
    - ImageConfig
    - StoreConfig
  status: optional

# Managed resources, and Usages.
- groups: ["*.crossplane.io", "*.upbound.io"]
  kinds: ["*"]
  checks:
    - {condition: Synced=False, reason: ReconcilePaused, then: paused}
    - {condition: (Synced|LastAsyncOperation|Healthy)=False, then: failing}
    - {condition: Ready=False, reason: Unavailable, then: failing}
    - {condition: Ready=True, then: healthy}
    - {condition: (Ready|Synced)=.*, then: progressing}
    - {then: usual}
