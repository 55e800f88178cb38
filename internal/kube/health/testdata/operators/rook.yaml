CephCluster.ceph.rook.io:
  - want: healthy
    status: {phase: Ready, state: Created, ceph: {health: HEALTH_OK}}
  - want: 'progressing: Configuring Ceph OSDs'
    status: {phase: Progressing, message: Configuring Ceph OSDs, ceph: {health: HEALTH_WARN}}
  - want: 'failing: HEALTH_WARN: 1 osds down'
    status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {OSD_DOWN: {severity: HEALTH_WARN, message: 1 osds down}}}}
  - want: 'failing: HEALTH_ERR'
    status: {phase: Ready, ceph: {health: HEALTH_ERR}}
  - want: 'failing: no mons'
    status: {phase: Progressing, state: Error, message: no mons}

CephBlockPool.ceph.rook.io:
  - want: healthy
    status: {phase: Ready}
  - want: progressing
    status: {phase: Progressing}
  - want: 'failing: Failure'
    status: {phase: Failure}

ObjectBucketClaim.objectbucket.io:
  - want: healthy
    status: {phase: Bound}
  - want: 'progressing: Pending'
    status: {phase: Pending}
  - want: 'failing: Failed'
    status: {phase: Failed}
  - want: 'failing: Released'
    status: {phase: Released}
