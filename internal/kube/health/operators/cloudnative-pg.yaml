# From github.com/cloudnative-pg/cloudnative-pg, api/v1.
- groups: [postgresql.cnpg.io]
  kinds: [Cluster]
  checks:
    - {condition: cnpg.io/hibernation=True, then: paused}
    - {when: "self.metadata.annotations['cnpg.io/reconciliationLoop'] == 'disabled'", then: paused}
    - {condition: cnpg.io/hibernation=False, then: progressing}
    - {when: "status.phase == 'Cluster is unrecoverable and needs manual intervention'", then: failed}
    - {when: "status.phase.matches('^(Cluster cannot|Unable to|Invalid|Failing over)|invalid image catalog')", then: failing}
    - {when: "status.phase in ['Waiting for user action', 'Cluster upgrade delayed']", then: waiting}
    - {when: "status.phase == 'Upgrading Postgres major version'", then: running}
    - {when: "status.phase != 'Cluster in healthy state'", then: progressing}
    - {condition: ContinuousArchiving=False, then: failing}
    - when: status.readyInstances < spec.instances
      then: progressing
      message: "string(status.readyInstances) + ' of ' + string(spec.instances) + ' instances are ready'"
    - {when: "status.phase == 'Cluster in healthy state'", then: healthy}

- groups: [postgresql.cnpg.io]
  kinds: [Backup]
  checks:
    - {when: "status.phase == 'completed'", then: healthy}
    - {when: "status.phase in ['failed', 'invalid backup definition']", then: failed}
    - {when: "status.phase == 'walArchivingFailing'", then: failing}
    - {when: "status.phase in ['started', 'running', 'finalizing']", then: running}

- groups: [postgresql.cnpg.io]
  kinds: [Database, DatabaseRole, Publication, Subscription]
  checks:
    - {when: status.applied, then: healthy}
    - {when: "!status.applied", then: failing}

- groups: [postgresql.cnpg.io]
  kinds: [Pooler]
  checks:
    - {when: "status.phase == 'paused'", then: paused}
    - {when: "status.phase == 'failed' || status.error != ''", then: failing}
    # Earlier releases write no phase.
    - {when: "status.?phase.orValue('active') == 'active'", then: healthy}

- groups: [postgresql.cnpg.io]
  kinds: [ScheduledBackup, ImageCatalog, ClusterImageCatalog]
  status: optional
