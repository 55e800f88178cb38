ExternalSecret.external-secrets.io:
  - want: healthy
    status: {syncedResourceVersion: 1-abc, conditions: ["Ready=True SecretSynced"]}
  - want: 'progressing: has not seen'
    metadata: {generation: 2}
    status: {syncedResourceVersion: 1-abc, conditions: ["Ready=True SecretSynced"]}
  - want: healthy
    metadata: {generation: 2}
    spec: {refreshInterval: 0s}
    status: {syncedResourceVersion: 1-abc, conditions: ["Ready=True SecretSynced"]}
  - want: 'failing: could not get'
    status: {conditions: ["Ready=False SecretSyncedError could not get secret data"]}

SecretStore.external-secrets.io:
  - want: healthy
    status: {conditions: ["Ready=True Valid"]}
  - want: healthy
    status: {conditions: ["Ready=Unknown ValidationUnknown"]}
  - want: silent
    spec: {}
  - want: 'failing: InvalidProviderConfig'
    status: {conditions: ["Ready=False InvalidProviderConfig"]}

ClusterExternalSecret.external-secrets.io:
  - want: healthy
    status: {conditions: ["PartiallyReady=True", "Ready=True"]}
  - want: progressing
    status: {externalSecretName: db}
  - want: 'failing: namespace shop: exists already'
    status: {failedNamespaces: [{namespace: shop, reason: exists already}]}
  - want: 'failing: PartiallyReady'
    status: {conditions: ["Ready=True", "PartiallyReady=True"]}
