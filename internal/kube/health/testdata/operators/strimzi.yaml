Kafka.kafka.strimzi.io:
  - want: healthy
    status: {conditions: ["Warning=True KafkaStorage one broker", "Ready=True"]}
  - want: paused
    status: {conditions: ["ReconciliationPaused=True"]}
  - want: 'progressing: being deployed'
    status: {conditions: ["NotReady=True Creating Kafka cluster is being deployed"]}
  - want: 'failing: TimeoutException'
    status: {conditions: ["NotReady=True TimeoutException"]}

KafkaConnector.kafka.strimzi.io:
  - want: 'failing: tasks'
    status: {conditions: ["Ready=True"], connectorStatus: {connector: {state: RUNNING}, tasks: [{id: 0, state: FAILED}]}}

KafkaRebalance.kafka.strimzi.io:
  - want: healthy
    status: {conditions: ["Ready=True"]}
  - want: paused
    metadata: {annotations: {strimzi.io/rebalance-template: "true"}}
  - want: paused
    status: {conditions: ["Stopped=True"]}
  - want: 'progressing: PendingProposal'
    status: {conditions: ["PendingProposal=True"]}
  - want: 'waiting: approval'
    status: {conditions: ["ProposalReady=True"]}
  - want: running
    status: {conditions: ["Rebalancing=True"]}
  - want: 'failing: CruiseControlRestException'
    status: {conditions: ["NotReady=True CruiseControlRestException"]}
