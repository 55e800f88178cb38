# Each case is of one object, with its pods and the Events of its namespace in the order of
# their writing. Times are seconds, written <N> within a pod. The cause starts with FAULT if
# it makes a workload Degraded, and then with the name of the pod that it is about.
parts:
  - &scheduled {type: PodScheduled, status: "True"}
  - &unready
    metadata: {name: a, uid: own}
    status:
      conditions: [*scheduled, {type: ContainersReady, status: "False", lastTransitionTime: <10>}]
      containerStatuses: [{name: main, started: true, state: {running: {startedAt: <10>}}}]
  - &creating
    metadata: {name: a, uid: own}
    status:
      conditions: [*scheduled, {type: PodReadyToStartContainers, status: "False"}]
      containerStatuses: [{name: main, state: {waiting: {reason: ContainerCreating}}}]
  - &ready
    metadata: {name: b, creationTimestamp: <10>}
    status: {conditions: [*scheduled, {type: Ready, status: "True"}]}
  - &crashed {terminated: {reason: Error, exitCode: 3, message: hunter2, startedAt: <10>, finishedAt: <15>}}
  - &backingOff {waiting: {reason: CrashLoopBackOff, message: back-off 20s restarting failed container}}
  - &restarted
    metadata: {name: a}
    status: {containerStatuses: [{name: main, restartCount: 2, started: true, state: {running: {startedAt: <30>}}, lastState: *crashed}]}
  - &evicted {metadata: {name: old}, status: {phase: Failed, reason: Evicted, message: The node was low on memory.}}
  - &claimant {metadata: {name: a, creationTimestamp: <10>}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}
  - &probe {about: Pod/a, container: main, reason: Unhealthy, first: 20, message: "Readiness probe failed: HTTP probe failed with statuscode: 503"}
  - &secret {about: Pod/a, reason: FailedMount, first: 1, last: 60, message: 'secret "key" not found'}
  - &attach {about: Pod/a, reason: FailedAttachVolume, first: 1, message: 'Multi-Attach error for volume "pv-1"'}
  - &quota {about: StatefulSet/w, reason: FailedCreate, first: 20, message: exceeded quota}
  - &class {about: PersistentVolumeClaim/data, reason: ProvisioningFailed, first: 20, message: 'storageclass "fast" not found'}

cases:
  a pod that is merely starting: {of: Deployment/w, pods: [*unready], cause: ""}
  a readiness probe fails:
    {of: Deployment/w, pods: [*unready, *ready], events: [*probe], cause: "a: container main: Readiness probe failed: HTTP probe failed with statuscode: 503"}
  a probe's output is left out:
    of: Deployment/w
    pods: [*unready]
    events: [{<<: *probe, message: "Readiness probe failed: 12:00:01 bad password hunter2"}]
    cause: "a: container main: Readiness probe failed, with output that is in the pod's Events"
  a probe's address and port are left out:
    of: Deployment/w
    pods: [*unready]
    events: [{<<: *probe, message: 'Readiness probe failed: Get "http://10.1.0.4/?key=hunter2": read tcp 10.1.0.1:4711->10.1.0.4:80: read: connection reset by peer'}]
    cause: "a: container main: Readiness probe failed: connection reset by peer"
  a probe times out:
    of: Deployment/w
    pods: [*unready]
    events: [{<<: *probe, message: 'Readiness probe failed: Get "http://10.1.0.4/": context deadline exceeded'}]
    cause: "a: container main: Readiness probe failed: timed out"
  a probe fails in a new way:
    of: Deployment/w
    pods: [*unready]
    events: [{<<: *probe, first: 10, last: 19, message: "Readiness probe failed: connection refused"}, *probe]
    cause: "a: container main: Readiness probe failed: HTTP probe failed with statuscode: 503"
  a startup probe fails:
    of: Deployment/w
    pods: [{metadata: {name: a}, status: {containerStatuses: [{name: main, started: false, state: {running: {startedAt: <10>}}}]}}]
    events: [&startup {<<: *probe, message: "Startup probe failed: dial tcp 10.1.0.4:80: connect: connection refused"}]
    cause: "a: container main: Startup probe failed: connection refused"
  a startup probe has passed since: {of: Deployment/w, pods: [*unready], events: [*startup], cause: ""}
  a probe failed in an earlier run: {of: Deployment/w, pods: [*unready], events: [{<<: *probe, first: 5}], cause: ""}
  a probe failed in an earlier pod of the name: {of: StatefulSet/w, pods: [*unready], events: [{<<: *probe, uid: earlier}], cause: ""}
  a probe failed in another container: {of: Deployment/w, pods: [*unready], events: [{<<: *probe, container: other}], cause: ""}
  a probe failed in a pod that is ready now: {of: Deployment/w, pods: [*ready], events: [{<<: *probe, about: Pod/b}], cause: ""}
  a probe failed before the pod was last ready:
    of: Deployment/w
    pods:
      - metadata: {name: a}
        status:
          conditions: [{type: ContainersReady, status: "False", lastTransitionTime: <500>}]
          containerStatuses: [{name: main, started: true, state: {running: {startedAt: <10>}}}]
    events: [*probe]
    cause: ""
  a readiness gate is closed:
    of: Deployment/w
    pods: [{metadata: {name: a}, status: {conditions: [*scheduled, {type: Ready, status: "False", reason: ReadinessGatesNotReady, message: gate lb is not True}]}}]
    cause: "a: gate lb is not True"

  a volume's Secret is missing: {of: Deployment/w, pods: [*creating], events: [*secret], cause: 'a: secret "key" not found'}
  a pod of no workload: {of: Pod/a, pods: [*creating], events: [*secret], cause: 'a: secret "key" not found'}
  the Secret has come, and the image is being pulled:
    {of: Deployment/w, pods: [*creating], events: [*secret, {about: Pod/a, reason: Pulling, first: 60, message: Pulling image}], cause: ""}
  the Secret has come, and the container runs: {of: Deployment/w, pods: [*unready], events: [*secret], cause: ""}
  two mounts fail, and one was reported last:
    {of: Deployment/w, pods: [*creating], events: [*secret, &map {<<: *secret, last: 62, message: 'configmap "m" not found'}], cause: 'a: configmap "m" not found'}
  two mounts fail, and the other was reported last:
    {of: Deployment/w, pods: [*creating], events: [*map, {<<: *secret, last: 126}], cause: 'a: configmap "m" not found'}
  one of two mounts has stopped failing:
    {of: Deployment/w, pods: [*creating], events: [*map, {<<: *secret, last: 250}], cause: 'a: secret "key" not found'}
  a volume cannot be attached:
    of: StatefulSet/w
    pods: [*creating]
    events:
      - *attach
      - {about: Pod/a, reason: SuccessfulAttachVolume, first: 2, message: 'AttachVolume.Attach succeeded for volume "pv-2"'}
      - {about: Pod/a, reason: FailedMount, first: 120, message: "Unable to attach or mount volumes: timed out waiting for the condition"}
    cause: 'a: Multi-Attach error for volume "pv-1"'
  the volume has been attached since:
    of: StatefulSet/w
    pods: [*creating]
    events: [*attach, {about: Pod/a, reason: SuccessfulAttachVolume, first: 1, message: 'AttachVolume.Attach succeeded for volume "pv-1"'}]
    cause: ""
  the volumes are there, and no sandbox can be made:
    of: DaemonSet/w
    pods: [*creating]
    events:
      - *secret
      - about: Pod/a
        reason: FailedCreatePodSandBox
        first: 61
        message: '(combined from similar events): failed to setup network for sandbox "529756e90a9ac1cd58c9808bf7692733d3767e3fd67cd15a26d8f9330f6b6e63": no IP addresses available'
    cause: "a: failed to setup network for sandbox: no IP addresses available"
  the newest pod speaks first:
    of: Deployment/w
    pods: [*unready, {<<: *creating, metadata: {name: z, creationTimestamp: <30>}}]
    events: [*probe, {<<: *secret, about: Pod/z}]
    cause: 'z: secret "key" not found'

  a crash loop pauses:
    of: Deployment/w
    pods: [{metadata: {name: a}, status: {containerStatuses: [{name: main, restartCount: 1, state: *backingOff, lastState: *crashed}]}}]
    cause: &crash "FAULT a: container main: CrashLoopBackOff: Error, exit code 3"
  a crash loop runs: {of: Deployment/w, pods: [*restarted], events: [{<<: *probe, first: 31}], now: 32, cause: *crash}
  a crash loop has just crashed:
    {of: Deployment/w, pods: [{metadata: {name: a}, status: {containerStatuses: [{name: main, restartCount: 2, state: *crashed}]}}], cause: *crash}
  a container has outlived its crash:
    of: Deployment/w
    pods: [*restarted]
    events: [{<<: *probe, first: 31}]
    now: 70
    cause: "a: container main: Readiness probe failed: HTTP probe failed with statuscode: 503"
  a container with no readiness probe is ready between its crashes:
    of: Deployment/w
    pods:
      - &between
        metadata: {name: a}
        status:
          conditions: [{type: Ready, status: "True"}]
          containerStatuses: [{name: main, ready: true, restartCount: 2, state: {running: {startedAt: <30>}}, lastState: *crashed}]
    now: 32
    cause: *crash
  it has stayed ready for long enough: {of: StatefulSet/w, pods: [*between], events: [*quota], now: 70, cause: FAULT exceeded quota}
  a readiness probe vouches for a container that has crashed:
    {of: Deployment/w, pods: [{<<: *between, spec: {containers: [{name: main, readinessProbe: {}}]}}], now: 32, cause: ""}
  an init container does not end:
    of: Deployment/w
    pods:
      - metadata: {name: a}
        status:
          conditions: [*scheduled, {type: Initialized, status: "False"}]
          initContainerStatuses: [{name: sidecar, ready: true, state: {running: {}}}, {name: migrate, state: {running: {}}}, {name: later, state: {waiting: {reason: PodInitializing}}}]
    cause: "a: init container migrate is still running"
  a server ends with no error:
    of: Deployment/w
    pods: [{metadata: {name: a}, spec: {restartPolicy: Always}, status: {containerStatuses: [{name: main, state: {terminated: {reason: Completed}}}]}}]
    cause: "FAULT a: container main: Completed, exit code 0"
  a command does not exist:
    of: Deployment/w
    pods:
      - metadata: {name: a}
        status: {containerStatuses: [{name: main, state: *backingOff, lastState: {terminated: {reason: StartError, exitCode: 128, message: "exec: not found"}}}]}
    cause: "FAULT a: container main: CrashLoopBackOff: StartError, exit code 128: exec: not found"
  a liveness probe has the container killed:
    of: Deployment/w
    pods: [{metadata: {name: a}, status: {containerStatuses: [{name: main, state: *backingOff, lastState: {terminated: {reason: Error, exitCode: 137}}}]}}]
    events: &killed
      - {<<: *probe, first: 4, message: "Liveness probe failed: HTTP probe failed with statuscode: 500"}
      - {<<: *probe, first: 5, reason: Killing, message: "Container main failed liveness probe, will be restarted"}
    cause: "FAULT a: container main: CrashLoopBackOff: Error, exit code 137; Liveness probe failed: HTTP probe failed with statuscode: 500"
  a container that was once killed now crashes by itself: {of: Deployment/w, pods: [*restarted], events: *killed, now: 32, cause: *crash}

  an image cannot be pulled, says the status:
    of: Deployment/w
    pods:
      - metadata: {name: a}
        status: {containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "x": ErrImagePull: x is not found'}}}]}
    cause: &pull "FAULT a: container main: ErrImagePull: x is not found"
  an image cannot be pulled, says only an Event:
    of: Deployment/w
    pods: [{metadata: {name: a}, status: {containerStatuses: [{name: main, state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "x"'}}}]}}]
    events: [{<<: *probe, reason: Failed, message: 'Failed to pull image "x": x is not found'}, {<<: *probe, reason: Failed, message: "Error: ErrImagePull"}]
    cause: *pull
  an evicted pod has been replaced: {of: Deployment/w, pods: [*evicted, *creating], cause: ""}
  a Job's pod was evicted: {of: Job/w, pods: [*evicted, *creating], cause: "FAULT old: Evicted: The node was low on memory."}

  no pod can be created: {of: StatefulSet/w, events: [*quota], cause: FAULT exceeded quota}
  the next pod cannot be created: {of: StatefulSet/w, pods: [*ready], events: [*quota], cause: FAULT exceeded quota}
  a pod has been created since: {of: StatefulSet/w, pods: [*ready], events: [{<<: *quota, first: 5}], cause: ""}
  a pod has been created and deleted since: {of: StatefulSet/w, events: [*quota, {<<: *quota, reason: SuccessfulCreate}], cause: ""}
  an earlier workload of the name was refused: {of: StatefulSet/w, events: [{<<: *quota, uid: earlier}], cause: ""}
  a Job's refused pods each have a name:
    of: Job/w
    events: [{<<: *quota, about: Job/w, message: 'Error creating: pods "w-x7k2p" is forbidden: exceeded quota'}]
    cause: 'FAULT Error creating: pods "w-" is forbidden: exceeded quota'

  a claim cannot be provisioned:
    of: PersistentVolumeClaim/data
    events: [*class, &external {<<: *class, reason: ExternalProvisioning, first: 25, message: Waiting for the provisioner}]
    cause: storageclass "fast" not found
  a claim waits for its provisioner:
    of: PersistentVolumeClaim/data
    events: [{<<: *class, reason: WaitForFirstConsumer, message: waiting for first consumer}, *external]
    cause: Waiting for the provisioner
  a claim has been provisioned since: {of: PersistentVolumeClaim/data, events: [*class, {<<: *class, reason: ProvisioningSucceeded}], cause: ""}
  a pod is refused for its claim:
    of: StatefulSet/w
    pods: [{<<: *claimant, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: pod has unbound immediate PersistentVolumeClaims}]}}]
    events: [*class]
    cause: 'FAULT a: Unschedulable: pod has unbound immediate PersistentVolumeClaims; claim data: storageclass "fast" not found'
  a pod waits for its claim: {of: StatefulSet/w, pods: [*claimant], events: [*class], cause: 'a: claim data: storageclass "fast" not found'}
  a pod is refused for something else:
    of: StatefulSet/w
    pods: [{<<: *claimant, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: Insufficient cpu}]}}]
    events: [*class]
    cause: "FAULT a: Unschedulable: Insufficient cpu"
