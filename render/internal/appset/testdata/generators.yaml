- name: generators follow each other
  spec:
    generators:
      - list: {elements: [{name: b, values: {x: one}}], elementsYaml: "[{name: a, values.x: two}]"}
      - list: {elements: []}
      - clusters: {values: {x: "{{metadata.labels.env}}"}}
    template: {metadata: {name: "{{name}} {{values.x}}"}}
  names: [b one, a two, Stage_1 stage, prod prod]

- name: fields that tune Argo CD are passed over
  spec:
    generators: [{git: {repoURL: repo, revision: main, requeueAfterSeconds: 5, directories: [{path: "*"}]}}]
    applyNestedSelectors: true
    preservedFields: {labels: [a]}
    ignoreApplicationDifferences: [{jsonPointers: [/spec]}]
    syncPolicy: {applicationsSync: create-only}
    strategy: {type: RollingSync}
    template: {metadata: {name: "{{path}}"}}
  files: {a/file: ""}
  names: [a]

- name: a cluster has parameters
  spec:
    generators: [{clusters: {}}]
    template: {metadata: {name: "{{nameNormalized}} {{server}} [{{project}}] {{metadata.annotations.region}}"}}
  names: ["stage-1 https://stage.example [] {{metadata.annotations.region}}", "prod https://prod.example [] eu"]

- name: every cluster has the label of its Secret
  spec:
    goTemplate: true
    generators:
      - clusters:
          selector:
            matchLabels: {argocd.argoproj.io/secret-type: cluster}
            matchExpressions: [{key: env, operator: NotIn, values: [stage]}]
    template: {metadata: {name: '{{.name}} {{.metadata.annotations.region}} [{{index .metadata.labels "absent"}}]'}}
  names: ["prod eu []"]

- name: values cannot use each other
  spec:
    generators: [{clusters: {values: {a: "{{name}}", b: "{{values.a}}"}}}]
    template: {metadata: {name: "{{values.a}} {{values.b}}"}}
  names: ["Stage_1 {{values.a}}", "prod {{values.a}}"]

- name: a flat list is one Application
  spec:
    goTemplate: true
    generators: [{clusters: {flatList: true, values: {env: "{{.metadata.labels.env}}"}}}]
    template: {metadata: {name: "{{range .clusters}}{{.name}}={{.values.env}};{{end}}"}}
  names: [Stage_1=stage;prod=prod;]

- name: a selector filters by any parameter
  spec:
    goTemplate: true
    generators:
      - clusters: {}
        selector: {matchLabels: {server: "https://prod.example", metadata.labels.env: prod}}
      - list: {elements: [{name: a, size: 1}, {name: b, size: 2}, {name: c}, {name: d, size: 1, skip: {it: true}}]}
        selector:
          matchExpressions:
            - {key: size, operator: Exists}
            - {key: size, operator: NotIn, values: ["2"]}
            - {key: skip.it, operator: DoesNotExist}
    template: {metadata: {name: "{{.name}}"}}
  names: [prod, a]

- name: the second generator of a matrix uses the first's parameters
  spec:
    generators:
      - matrix:
          generators:
            - list: {elements: [{env: prod}, {env: none}, {env: stage}]}
            - clusters: {selector: {matchLabels: {env: "{{env}}"}}, values: {both: "{{env}}/{{name}}"}}
    template: {metadata: {name: "{{values.both}}"}}
  names: [prod/prod, stage/Stage_1]

- name: the second generator's values may use either's parameters
  spec:
    goTemplate: true
    generators:
      - matrix:
          generators:
            - list: {elements: [{app: web}]}
            - clusters: {values: {first: "{{.app}}", own: "{{.metadata.labels.env}}"}}
    template: {metadata: {name: "{{.values.first}} {{.values.own}}"}}
  names: [web stage, web prod]

- name: the first generator of a matrix wins in Go templates
  spec:
    goTemplate: true
    generators:
      - matrix:
          generators:
            - list: {elements: [{a: {x: 1}}]}
            - list: {elements: [{a: {x: 2, z: 3}}, {a: {z: 4}}]}
    template: {metadata: {name: "{{.a.x}} {{.a.z}}"}}
  names: [1 3, 1 4]

- name: elementsYaml comes from a file
  files: {list.yaml: "components: [{name: a}, {name: b}]"}
  spec:
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators:
      - matrix:
          generators:
            - git: {repoURL: repo, revision: main, files: [{path: list.yaml}]}
            - list: {elementsYaml: "{{.components | toJson}}"}
    template: {metadata: {name: "{{.name}}"}}
  names: [a, b]

- name: later generators of a merge override the first
  spec:
    generators:
      - merge:
          mergeKeys: [server]
          generators:
            - clusters: {values: {kafka: "on", redis: "off"}}
            - clusters: {selector: {matchLabels: {env: stage}}, values: {kafka: "off"}}
            - list: {elements: [{server: "https://prod.example", values.redis: "on"}, {server: other}]}
    template: {metadata: {name: "{{name}} {{values.kafka}} {{values.redis}}"}}
  names: [Stage_1 off off, prod on on]

- name: a merge is deep in Go templates, and changes only the matching set
  spec:
    goTemplate: true
    generators:
      - merge:
          mergeKeys: [name, app]
          generators:
            - matrix:
                generators:
                  - clusters: {values: {a: one, b: two}}
                  - list: {elements: [{app: web}, {app: db}, {app: cache}]}
                    selector: {matchExpressions: [{key: app, operator: In, values: [web, db]}]}
            - list: {elements: [{name: prod, app: web, values: {b: 3}}]}
    template: {metadata: {name: "{{.name}} {{.app}} {{.values.a}} {{.values.b}}"}}
  names: [Stage_1 web one two, Stage_1 db one two, prod web one 3, prod db one two]
