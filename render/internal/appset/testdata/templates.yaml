- name: strings and keys are filled everywhere, once
  spec:
    generators: [{list: {elements: [{name: web, text: "say \"{{name}}\"\n"}]}}]
    template:
      metadata: {name: "{{ name }}", namespace: other, labels: {"is-{{name}}": "{{ unknown }}{{}}"}}
      spec:
        future: [9007199254740993, true, "{{"]
        source: {helm: {valuesObject: {"{{name}}": {texts: ["{{text}}"], dropped: null}}}}
        syncPolicy: {automated: {}}
  names: [web]
  first:
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: web
      namespace: argocd
      labels: {is-web: "{{ unknown }}{{}}"}
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      future: [9007199254740993, true, "{{"]
      source: {helm: {valuesObject: {web: {texts: ["say \"{{name}}\"\n"]}}}}
      syncPolicy: {automated: {}}

- name: resources may be preserved
  spec:
    generators: [{list: {elements: [{name: web}]}}]
    syncPolicy: {preserveResourcesOnDeletion: true}
    template: {metadata: {name: web}}
  names: [web]
  first: &bare {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web, namespace: argocd}, spec: {}}

- name: an element without parameters gets no finalizer
  spec:
    generators: [{list: {elements: [{}]}}]
    template: {metadata: {name: web}}
  names: [web]
  first: *bare

- name: a generator's template wins where it is not empty
  spec:
    generators:
      - list:
          elements: [{name: web}]
          template:
            metadata: {name: "own-{{name}}", labels: {b: own}}
            spec:
              project: ""
              destination: {}
              source: {path: "own/{{name}}", helm: {valueFiles: [own], valuesObject: {b: 2}}}
      - list: {elements: [{name: db}]}
    template:
      metadata: {name: "{{name}}", labels: {a: base, b: base}, finalizers: [mine]}
      spec:
        project: default
        destination: {name: prod}
        source: {repoURL: repo, path: base, helm: {valueFiles: [base], valuesObject: {a: 1}}}
  names: [own-web, db]
  first:
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: own-web, namespace: argocd, labels: {a: base, b: own}, finalizers: [mine]}
    spec:
      project: default
      destination: {name: prod}
      source: {repoURL: repo, path: own/web, helm: {valueFiles: [own], valuesObject: {b: 2}}}

- name: a patch merges maps and finalizers, replaces other lists, and cannot change the project
  spec:
    goTemplate: true
    generators: [{list: {elements: [{name: web, auto: true, files: [a, b]}]}}]
    template:
      metadata: {name: "{{.name}}", labels: {kept: x, gone: x}}
      spec:
        project: default
        destination: {name: prod}
        source: {path: web, helm: {valueFiles: [base], valuesObject: {deep: {a: 1}}}}
    templatePatch: |
      metadata: {namespace: other, labels: {gone: null}, finalizers: [mine]}
      spec:
        project: other
        destination: {$patch: replace, server: there}
        source:
          helm:
            valuesObject: {deep: {b: 2}}
            valueFiles: {{- toYaml .files | nindent 8}}
        {{- if .auto}}
        syncPolicy: {automated: {}}
        {{- end}}
  names: [web]
  first:
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: web, namespace: argocd, labels: {kept: x}, finalizers: [mine, resources-finalizer.argocd.argoproj.io]}
    spec:
      project: default
      destination: {server: there}
      source: {path: web, helm: {valueFiles: [a, b], valuesObject: {deep: {a: 1, b: 2}}}}
      syncPolicy: {automated: {}}

- name: a patch may come out empty
  spec:
    goTemplate: true
    generators: [{list: {elements: [{name: web}]}}]
    syncPolicy: {preserveResourcesOnDeletion: true}
    template: {metadata: {name: web}}
    templatePatch: "{{if .auto}}spec: {syncPolicy: {automated: {} } }{{end}}\n"
  names: [web]
  first: *bare

- name: Go templates have Argo CD's functions
  spec:
    goTemplate: true
    generators:
      - list:
          elements:
            - text: '{{normalize "-Feat/A_b.c."}}'
            - text: '{{slugify "Feat//A_b.c"}}'
            - text: '{{slugify 8 "feat/one-two"}}'
            - text: '{{slugify 7 "feat/one-two"}}'
            - text: '{{slugify 7 false "feat/one-two"}}'
            - text: '{{slugify 3 "feature"}}'
            - text: '{{(fromYaml "a: {b: c}").a | toYaml}}'
            - text: '{{fromYamlArray "[1, 2]" | join "+"}}'
            - text: '{{dict "c" 1 "a" 2 "b" 3 | keys}} {{dict "c" 1 "a" 2 "b" 3 | values}}'
            - text: '{{.absent}} {{dig "a" "b" "none" .}}'
    template: {metadata: {name: "{{tpl .text .}}"}}
  names: [feat-a-b.c, feat-a-b-c, feat-one, feat, feat-on, fea, "b: c", 1+2, "[a b c] [2 3 1]", <no value> none]
