SealedSecret.bitnami.com:
  - want: healthy
    status: {observedGeneration: 1, conditions: ["Synced=True"]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {observedGeneration: 1, conditions: ["Synced=True"]}
  - want: 'failing: no key could decrypt'
    status: {conditions: ["Synced=False - no key could decrypt secret"]}
