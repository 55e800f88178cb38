VolumeSnapshot.snapshot.storage.k8s.io:
  - want: healthy
    status: {readyToUse: true}
  - want: progressing
    status: {readyToUse: false}
  - want: 'running: not ready to use'
    status: {readyToUse: false, creationTime: "2025-01-01T00:00:00Z"}
  - want: 'failing: no such class'
    status: {readyToUse: false, error: {message: no such class}}
