Service.serving.knative.dev:
  - want: healthy
    status: {observedGeneration: 1, conditions: ["Ready=True"]}
  - want: 'progressing: RevisionMissing'
    status: {conditions: ["Ready=Unknown RevisionMissing"]}
  - want: 'failing: RevisionFailed'
    status: {conditions: ["Ready=False RevisionFailed"]}

Broker.eventing.knative.dev:
  - want: healthy
    status: {observedGeneration: 1, conditions: ["Addressable=True", "Ready=True", "TriggerChannelReady=True"]}
  - want: 'progressing: NoAddress'
    status: {observedGeneration: 1, conditions: ["Addressable=Unknown", "Ready=False NoAddress", "TriggerChannelReady=False NoAddress"]}
  - want: 'failing: ChannelTemplateFailed'
    status: {observedGeneration: 1, conditions: ["Ready=False ChannelTemplateFailed", "TriggerChannelReady=False ChannelTemplateFailed"]}

Trigger.eventing.knative.dev:
  - want: 'failing: BrokerDoesNotExist'
    status: {observedGeneration: 1, conditions: ["BrokerReady=False BrokerDoesNotExist", "Ready=False BrokerDoesNotExist"]}

Parallel.flows.knative.dev:
  - want: 'progressing: SubscriptionsNotReady'
    status: {observedGeneration: 1, conditions: ["Ready=False SubscriptionsNotReady", "SubscriptionsReady=False SubscriptionsNotReady"]}

Sequence.flows.knative.dev:
  - want: 'progressing: ChannelsNotReady'
    status: {observedGeneration: 1, conditions: ["ChannelsReady=Unknown ChannelsNotReady", "Ready=Unknown ChannelsNotReady"]}

ContainerSource.sources.knative.dev:
  - want: 'progressing: MinimumReplicasUnavailable'
    status: {observedGeneration: 1, conditions: ["Ready=False MinimumReplicasUnavailable", "ReceiveAdapterReady=False MinimumReplicasUnavailable"]}

KnativeServing.operator.knative.dev:
  - want: healthy
    status: {observedGeneration: 1, conditions: ["DeploymentsAvailable=True", "InstallSucceeded=True", "Ready=True"]}
  - want: 'progressing: NotReady: webhook'
    status: {observedGeneration: 1, conditions: ["DeploymentsAvailable=False NotReady webhook", "InstallSucceeded=Unknown", "Ready=False NotReady webhook"]}
  - want: 'failing: no such manifest'
    status: {observedGeneration: 1, conditions: ["InstallSucceeded=False Error no such manifest", "Ready=False Error no such manifest"]}
  - want: 'failed: too many minor versions'
    status: {observedGeneration: 1, conditions: ["Ready=False Error too many minor versions", "VersionMigrationEligible=False Error too many minor versions"]}

KnativeEventing.operator.knative.dev:
  - want: 'progressing: ClusterProfileNotReady'
    status: {observedGeneration: 1, conditions: ["Ready=False ClusterProfileNotReady", "TargetClusterResolved=False ClusterProfileNotReady"]}
  - want: 'failing: ClusterProfileNotFound'
    status: {observedGeneration: 1, conditions: ["Ready=False ClusterProfileNotFound", "TargetClusterResolved=False ClusterProfileNotFound"]}
