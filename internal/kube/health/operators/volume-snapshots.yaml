# From github.com/kubernetes-csi/external-snapshotter, client/apis.
- groups: [snapshot.storage.k8s.io, groupsnapshot.storage.k8s.io]
  kinds: [VolumeSnapshot, VolumeSnapshotContent, VolumeGroupSnapshot, VolumeGroupSnapshotContent]
  checks:
    - {when: status.readyToUse, then: healthy}
    - {when: has(status.error), then: failing}
    # It has been cut, and is being uploaded.
    - {when: has(status.creationTime), then: running, message: "'it is not ready to use yet'"}
