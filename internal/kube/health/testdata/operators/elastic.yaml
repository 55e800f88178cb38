Elasticsearch.elasticsearch.k8s.elastic.co:
  - want: healthy
    spec: {nodeSets: [{count: 2}, {count: 1}]}
    status: {phase: Ready, health: green, availableNodes: 3}
  - want: healthy
    spec: {nodeSets: [{count: 1}]}
    status: {phase: Ready, health: yellow, availableNodes: 1}
  - want: paused
    metadata: {annotations: {eck.k8s.elastic.co/managed: "false"}}
  - want: 'progressing: only 2'
    spec: {nodeSets: [{count: 2}, {count: 1}]}
    status: {phase: Ready, health: green, availableNodes: 2}
  - want: 'progressing: yellow'
    status: {phase: Ready, health: yellow, availableNodes: 3}
  - want: 'progressing: ApplyingChanges'
    status: {phase: ApplyingChanges, health: green}
  - want: 'waiting: changes are pending'
    status: {phase: ApplyingChanges, health: green, conditions: ["OrchestrationPaused=True - spec changes are pending"]}
  - want: 'running: MigratingData'
    status: {phase: MigratingData, health: green}
  - want: 'failing: health is red'
    status: {phase: Ready, health: red}
  - want: 'failing: Invalid'
    status: {phase: Invalid}

Kibana.kibana.k8s.elastic.co:
  - want: healthy
    status: {health: green, elasticsearchAssociationStatus: Established}
  - want: paused
    metadata: {annotations: {eck.k8s.elastic.co/managed: "false"}}
  - want: healthy
    status: {health: green, conditions: ["OrchestrationPaused=True - no pending spec changes"]}
  - want: 'waiting: changes are pending'
    status: {health: green, conditions: ["OrchestrationPaused=True - spec changes are pending"]}
  - want: 'failing: red'
    status: {health: red}
  - want: 'failing: elasticsearchAssociationStatus is Failed'
    status: {health: green, elasticsearchAssociationStatus: Failed}

Beat.beat.k8s.elastic.co:
  - want: 'progressing: yellow'
    status: {health: yellow, expectedNodes: 3, availableNodes: 1}

StackConfigPolicy.stackconfigpolicy.k8s.elastic.co:
  - want: healthy
    status: {phase: Ready}
  - want: 'progressing: ApplyingChanges'
    status: {phase: ApplyingChanges}
  - want: 'failing: Conflict'
    status: {phase: Conflict}

AutoOpsAgentPolicy.autoops.k8s.elastic.co:
  - want: 'waiting: changes are pending'
    status: {phase: Ready, conditions: ["OrchestrationPaused=True - spec changes are pending"]}

ElasticsearchAutoscaler.autoscaling.k8s.elastic.co:
  - want: healthy
    status: {conditions: ["Active=True", "Healthy=True", "Limited=False"]}
  - want: progressing
    status: {conditions: ["Healthy=Unknown"]}
  - want: 'failing: no licence'
    status: {conditions: ["Active=False - no licence"]}
