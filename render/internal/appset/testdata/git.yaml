- name: directories come in the order of a walk, and an exclusion always wins
  files: {apps/a/x/f: "", apps/a-b/f: "", apps/old/f: "", apps/.hidden/f: "", apps/file: ""}
  spec:
    generators:
      - git:
          repoURL: repo
          revision: main
          directories:
            - {path: apps/old, exclude: true}
            - {path: "apps/*"}
            - {path: "*/*/x"}
            - {path: apps/old}
            - {path: apps/a}
            - {path: apps/.hidden}
            - {path: "absent/*"}
    template: {metadata: {name: "{{path}}"}}
  names: [apps/a, apps/a/x, apps/a-b]

- name: a directory has parameters
  files: {apps/My_App/f: ""}
  spec:
    generators: [{git: {repoURL: repo, revision: main, directories: [{path: "apps/*"}], values: {top: "{{path[0]}}"}}}]
    template: {metadata: {name: "{{path.basename}} {{path.basenameNormalized}} {{path[1]}} {{values.top}}"}}
  names: [My_App my-app My_App apps]

- name: a prefix keeps two git generators apart
  files: {apps/web/f: "", targets/web/EU.json: '{"region": "eu"}', targets/db/US.json: "{}"}
  spec:
    generators:
      - matrix:
          generators:
            - git: {repoURL: repo, revision: main, directories: [{path: "apps/*"}], pathParamPrefix: app}
            - git: {repoURL: repo, revision: main, files: [{path: "targets/{{app.path.basename}}/*.json"}], pathParamPrefix: target}
    template: {metadata: {name: "{{app.path}} {{target.path[0]}} {{target.path.filenameNormalized}} {{region}}"}}
  names: [apps/web targets eu.json eu]

- name: files are flattened, and may hold lists
  files:
    c/a/config.json: '{"cluster": {"name": "a", "size": 3, "zones": ["x", "z"]}}'
    c/b/config.yaml: "- cluster: {name: b, size: true}\n- cluster: {name: c, size: 1.5}"
    c/empty/config.yaml: ""
    c/none/config.yaml: "[]"
    c/old/config.yaml: "not a map"
  spec:
    generators: [{git: {repoURL: repo, revision: main, files: [{path: "c/**/config.*"}, {path: "*/old/*", exclude: true}]}}]
    template: {metadata: {name: "{{path.basename}} {{cluster.name}} {{cluster.size}} {{cluster.zones.1}}"}}
  names:
    - a a 3 z
    - b b true {{cluster.zones.1}}
    - b c 1.5 {{cluster.zones.1}}
    - empty {{cluster.name}} {{cluster.size}} {{cluster.zones.1}}

- name: paths are maps in Go templates
  files: {c/A_1/My.yaml: "cluster: {zones: [x, z]}"}
  spec:
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators:
      - git:
          repoURL: repo
          revision: main
          files: [{path: "*.yaml"}]
          values: {x: "{{.path.path}} {{.path.filename}} {{index .path.segments 1}} {{last .cluster.zones}}"}
      - git:
          repoURL: repo
          revision: main
          directories: [{path: "c/*"}]
          pathParamPrefix: p
          values: {x: "{{.p.path.basenameNormalized}}"}
    template: {metadata: {name: "{{.values.x}}"}}
  names: [c/A_1 My.yaml A_1 z, a-1]
