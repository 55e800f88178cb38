# From github.com/strimzi/strimzi-kafka-operator, api. A Warning condition is advice.
- groups: [kafka.strimzi.io]
  kinds: [Kafka, KafkaConnect, KafkaConnector, KafkaBridge, KafkaMirrorMaker, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
  checks:
    - {condition: ReconciliationPaused=True|Unmanaged=True, then: paused}
    - {condition: NotReady=True, reason: ^Creating$, then: progressing}
    - {condition: NotReady=True|Ready=False, then: failing}
    - when: status.connectorStatus.connector.state == 'FAILED' || status.connectorStatus.tasks.exists(t, t.state == 'FAILED')
      then: failing
      message: "'the connector or one of its tasks has failed'"
    - {condition: Ready=True, then: healthy}

- groups: [kafka.strimzi.io]
  kinds: [KafkaRebalance]
  checks:
    - {when: "self.metadata.annotations['strimzi.io/rebalance-template'] == 'true'", then: paused}
    - {condition: ReconciliationPaused=True|Stopped=True, then: paused}
    - {condition: NotReady=True, then: failing}
    - {condition: ProposalReady=True, then: waiting, message: "'its proposal waits for approval'"}
    - {condition: Rebalancing=True, then: running}
    - {condition: Ready=True, then: healthy}

# Its Kafka says whether the nodes are ready.
- groups: [kafka.strimzi.io]
  kinds: [KafkaNodePool]
  status: optional
