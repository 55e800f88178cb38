TrainJob.trainer.kubeflow.org:
  - want: healthy
    status: {conditions: ["Complete=True"]}
  - want: paused
    spec: {suspend: true}
    status: {conditions: ["Suspended=True Suspended"]}
  - want: 'running: queue gpus'
    metadata: {labels: {kueue.x-k8s.io/queue-name: gpus}}
    spec: {suspend: true}
    status: {conditions: ["Suspended=True Suspended"]}
  - want: 'running: not finished'
    status: {conditions: ["Suspended=False Resumed"]}
  - want: 'failed: DeadlineExceeded'
    status: {conditions: ["Failed=True DeadlineExceeded"]}

PyTorchJob.kubeflow.org:
  - want: healthy
    status: {conditions: ["Created=True PyTorchJobCreated", "Running=False PyTorchJobRunning", "Succeeded=True PyTorchJobSucceeded"]}
  - want: paused
    spec: {runPolicy: {suspend: true}}
    status: {conditions: ["Created=True PyTorchJobCreated", "Suspended=True PyTorchJobSuspended"]}
  - want: 'running: queue gpus'
    metadata: {labels: {kueue.x-k8s.io/queue-name: gpus}}
    spec: {runPolicy: {suspend: true}}
    status: {conditions: ["Created=True PyTorchJobCreated", "Suspended=True PyTorchJobSuspended"]}
  - want: 'running: not finished'
    spec: {runPolicy: {suspend: false}}
    status: {conditions: ["Created=True PyTorchJobCreated", "Running=True PyTorchJobRunning"]}
  - want: 'running: PyTorchJobRestarting'
    status: {conditions: ["Created=True PyTorchJobCreated", "Restarting=True PyTorchJobRestarting"]}
  - want: 'failed: PyTorchJobFailed'
    status: {conditions: ["Created=True PyTorchJobCreated", "Running=False PyTorchJobRunning", "Failed=True PyTorchJobFailed"]}
