# From github.com/kubeflow/trainer, pkg/apis. The jobs in kubeflow.org are those of its first version,
# and of github.com/kubeflow/mpi-operator.
- groups: [trainer.kubeflow.org, kubeflow.org]
  kinds: [TrainJob, PyTorchJob, TFJob, MPIJob, XGBoostJob, PaddleJob, JAXJob]
  checks:
    - {condition: Failed=True, then: failed}
    - {condition: (Complete|Succeeded)=True, then: healthy}
    - when: (spec.suspend || spec.runPolicy.suspend) && 'kueue.x-k8s.io/queue-name' in self.metadata.labels
      then: running
      message: "'suspended in the queue ' + self.metadata.labels['kueue.x-k8s.io/queue-name']"
    - {when: spec.suspend || spec.runPolicy.suspend, then: paused}
    - {condition: Restarting=True, then: running}
    - {then: running, message: "'it has not finished'"}

- groups: [trainer.kubeflow.org]
  kinds: [TrainingRuntime, ClusterTrainingRuntime]
  status: optional
