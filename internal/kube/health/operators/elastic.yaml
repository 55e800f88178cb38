# From github.com/elastic/cloud-on-k8s, pkg/apis.
- groups: [elasticsearch.k8s.elastic.co]
  kinds: [Elasticsearch]
  checks:
    - {when: "self.metadata.annotations['eck.k8s.elastic.co/managed'] == 'false'", then: paused}
    - {when: "status.phase in ['Invalid', 'Stalled']", then: failing}
    - {when: "status.health == 'red'", then: failing, message: "'health is red: a primary shard is not assigned'"}
    # While it is paused, the status names the new generation, and the pods keep the old spec.
    - condition: OrchestrationPaused=True
      when: &pending status.conditions.exists(c, c.type == 'OrchestrationPaused' && c.message.contains('changes are pending'))
      then: waiting
    - {when: "status.phase == 'MigratingData'", then: running}
    - {when: "status.phase != 'Ready'", then: progressing}
    - when: status.availableNodes < sum(spec.nodeSets.map(set, set.?count.orValue(0)))
      then: progressing
      message: "'only ' + string(status.availableNodes) + ' of its nodes are available'"
    - {when: "status.health == 'green'", then: healthy}
    # One node has nowhere to put a replica, so it stays yellow.
    - {when: "status.health == 'yellow' && status.availableNodes == 1", then: healthy}
    - {then: progressing, message: "'health is ' + status.health"}

- groups: ["*.k8s.elastic.co"]
  kinds: [Kibana, ApmServer, EnterpriseSearch, ElasticMapsServer, PackageRegistry, Beat, Agent, Logstash]
  checks:
    - {when: "self.metadata.annotations['eck.k8s.elastic.co/managed'] == 'false'", then: paused}
    - when: status.exists(field, field.endsWith('ssociationStatus') && status[field] == 'Failed')
      then: failing
      message: "status.filter(field, status[field] == 'Failed')[0] + ' is Failed'"
    - {when: "status.health == 'red'", then: failing, message: "'health is red: no pod is available'"}
    - {condition: OrchestrationPaused=True, when: *pending, then: waiting}
    - {when: "status.health == 'green'", then: healthy}
    - {then: progressing, message: "'health is ' + status.health"}

- groups: ["*.k8s.elastic.co"]
  kinds: [StackConfigPolicy, AutoOpsAgentPolicy]
  checks:
    - {when: "status.phase in ['Invalid', 'Error', 'Conflict']", then: failing}
    - {condition: OrchestrationPaused=True, when: *pending, then: waiting}
    - {when: "status.phase == 'Ready'", then: healthy}

- groups: [autoscaling.k8s.elastic.co]
  kinds: [ElasticsearchAutoscaler]
  checks:
    - {condition: (Active|Healthy)=False, then: failing}
    - {condition: Healthy=True, then: healthy}
