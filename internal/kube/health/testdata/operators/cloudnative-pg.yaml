Cluster.postgresql.cnpg.io:
  - want: healthy
    spec: {instances: 3}
    status: {phase: Cluster in healthy state, readyInstances: 3}
  - want: 'progressing: 2 of 3'
    spec: {instances: 3}
    status: {phase: Cluster in healthy state, readyInstances: 2}
  - want: 'progressing: Creating primary'
    status: {phase: Setting up primary, phaseReason: Creating primary instance db-1}
  - want: 'progressing: DeletingPods'
    status: {conditions: ["cnpg.io/hibernation=False DeletingPods"]}
  - want: running
    status: {phase: Upgrading Postgres major version}
  - want: 'waiting: user action'
    status: {phase: Waiting for user action}
  - want: paused
    status: {phase: Cluster in healthy state, conditions: ["cnpg.io/hibernation=True Hibernated"]}
  - want: paused
    metadata: {annotations: {cnpg.io/reconciliationLoop: disabled}}
  - want: 'failing: Unable to create'
    status: {phase: Unable to create required cluster objects}
  - want: 'failing: ContinuousArchivingFailing'
    status: {phase: Cluster in healthy state, conditions: ["ContinuousArchiving=False ContinuousArchivingFailing"]}
  - want: 'failed: unrecoverable'
    status: {phase: Cluster is unrecoverable and needs manual intervention}

Backup.postgresql.cnpg.io:
  - want: healthy
    status: {phase: completed}
  - want: running
    status: {phase: running}
  - want: failing
    status: {phase: walArchivingFailing}
  - want: 'failed: no bucket'
    status: {phase: failed, error: no bucket}

Database.postgresql.cnpg.io:
  - want: healthy
    status: {applied: true, observedGeneration: 1}
  - want: 'progressing: waiting for the cluster'
    status: {message: waiting for the cluster}
  - want: 'failing: no such role'
    status: {applied: false, message: no such role}

Pooler.postgresql.cnpg.io:
  - want: healthy
    status: {instances: 1}
  - want: paused
    status: {phase: paused}
  - want: 'progressing: inactive'
    status: {phase: inactive}
  - want: 'failing: no image'
    status: {phase: failed, phaseReason: no image}
