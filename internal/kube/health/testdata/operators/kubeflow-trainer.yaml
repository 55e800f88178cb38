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
