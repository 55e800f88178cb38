# From github.com/rook/rook, pkg/apis/ceph.rook.io/v1.
- groups: [ceph.rook.io]
  kinds: [CephCluster]
  checks:
    - {when: "status.phase == 'Failure' || status.state == 'Error'", then: failing}
    # A new cluster warns until its daemons are up.
    - {when: "status.phase == 'Progressing' && status.ceph.health == 'HEALTH_WARN'", then: progressing}
    - when: status.ceph.health in ['HEALTH_WARN', 'HEALTH_ERR']
      then: failing
      message: >-
        status.ceph.health + status.ceph.?details.optMap(checks,
          ': ' + checks.map(name, checks[name]).filter(check, check.severity == status.ceph.health)[0].message).orValue('')
    - {when: "status.phase in ['Ready', 'Connected'] && status.ceph.health == 'HEALTH_OK'", then: healthy}

- groups: [ceph.rook.io]
  kinds: [CephCOSIDriver]
  status: optional

- groups: [ceph.rook.io]
  kinds: ["Ceph*"]
  checks:
    - {when: "status.phase in ['Ready', 'Connected']", then: healthy}
    - {when: "status.phase in ['Failure', 'Failed', 'ReconcileFailed']", then: failing}

# From github.com/kube-object-storage/lib-bucket-provisioner, pkg/apis. A claim stays Pending while its provisioner tries again.
- groups: [objectbucket.io]
  kinds: [ObjectBucketClaim]
  checks:
    - {when: "status.phase == 'Bound'", then: healthy}
    - {when: "status.phase in ['Failed', 'Released']", then: failing}
