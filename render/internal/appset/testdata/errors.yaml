- name: a plugin
  spec: {generators: [{plugin: {}}]}
  error: 'spec.generators[0].plugin is not supported'

- name: a provider
  spec: {generators: [{scmProvider: {github: {}}}]}
  error: 'spec.generators[0].scmProvider is not supported'

- name: a decision resource
  spec: {generators: [{clusterDecisionResource: {}}]}
  error: 'spec.generators[0].clusterDecisionResource is not supported'

- name: a generator that nothing reaches
  spec: {generators: [{matrix: {generators: [{list: {}}, {pullRequest: {}}]}}]}
  error: 'spec.generators[0].matrix.generators[1].pullRequest is not supported'

- name: an unknown field of the spec
  spec: {generators: [], gotemplate: true}
  error: 'spec.gotemplate is not a known field'

- name: an unknown field of a generator
  spec: {generators: [{merge: {generators: [{git: {files: [{paths: a}]}}]}}]}
  error: 'spec.generators[0].merge.generators[0].git.files[0].paths is not a known field'

- name: a value of the wrong type
  spec: {generators: [{clusters: {values: {a: 1}}}]}
  error: 'clusters.values has a value of type number; write a string in quotes there'

- name: no generators
  spec: {}
  error: 'spec.generators is missing'

- name: a generator that is null
  spec: {generators: [{clusters: null}]}
  error: 'spec.generators[0] has no generator'

- name: two generators in a nested item
  spec: {generators: [{matrix: {generators: [{list: {}, clusters: {}}, {list: {}}]}}]}
  error: 'spec.generators[0].matrix.generators[0] has both list and clusters'

- name: a third level
  spec: {generators: [{matrix: {generators: [{list: {}}, {matrix: {generators: [{merge: {}}, {list: {}}]}}]}}]}
  error: 'spec.generators[0].matrix.generators[1].matrix.generators[0].merge is nested too deeply'

- name: a matrix of one
  spec: {generators: [{matrix: {generators: [{list: {}}]}}]}
  error: 'spec.generators[0].matrix.generators must have two items'

- name: a matrix whose generators disagree
  spec: {generators: [{matrix: {generators: [{list: {elements: [{name: a}]}}, {clusters: {}}]}}]}
  error: 'give the parameter name different values'

- name: a merge of one
  spec: {generators: [{merge: {mergeKeys: [a], generators: [{list: {}}]}}]}
  error: 'spec.generators[0].merge.generators must have two items or more'

- name: a merge without keys
  spec: {generators: [{merge: {generators: [{list: {}}, {list: {}}]}}]}
  error: 'spec.generators[0].merge.mergeKeys is missing'

- name: merge keys that are not unique
  spec: {generators: [{merge: {mergeKeys: [project], generators: [{list: {}}, {clusters: {}}]}}]}
  error: 'spec.generators[0].merge.generators[1] gives {"project":""} twice'

- name: an element that is no map
  spec: {generators: [{list: {elements: [a]}}]}
  error: 'spec.generators[0].list.elements[0] is not a map'

- name: a number in a plain element
  spec: {generators: [{list: {elements: [{values: {a: 1}}]}}]}
  error: 'spec.generators[0].list.elements[0].values.a is not a string'

- name: elementsYaml that is no list
  spec: {generators: [{list: {elementsYaml: a}}]}
  error: 'spec.generators[0].list.elementsYaml must be a YAML list of maps'

- name: an unknown operator
  spec: {generators: [{list: {}, selector: {matchExpressions: [{key: a, operator: in}]}}]}
  error: 'spec.generators[0].selector.matchExpressions[0].operator'

- name: a selector without values
  spec: {generators: [{list: {}, selector: {matchExpressions: [{key: a, operator: In}]}}]}
  error: 'spec.generators[0].selector.matchExpressions[0].values is empty'

- name: a bad selector of clusters
  spec: {generators: [{clusters: {selector: {matchLabels: {a: b c}}}}]}
  error: 'spec.generators[0].clusters.selector is not a valid label selector'

- name: git without paths
  spec: {generators: [{git: {repoURL: repo, revision: main}}]}
  error: 'spec.generators[0].git has neither directories nor files'

- name: a bad pattern
  spec: {generators: [{git: {repoURL: repo, revision: main, directories: [{path: "a["}]}}]}
  error: 'spec.generators[0].git.directories[0].path'

- name: a path outside
  spec: {generators: [{git: {repoURL: repo, revision: main, files: [{path: ../a}]}}]}
  error: 'leads outside the repository'

- name: a file that is no map
  spec: {generators: [{git: {repoURL: repo, revision: main, files: [{path: a.yaml}]}}]}
  files: {a.yaml: text}
  error: 'spec.generators[0].git.files: a.yaml must hold a map or a list of maps'

- name: one name twice
  spec: {generators: [{clusters: {}}], template: {metadata: {name: a}}}
  error: 'two Applications have the name "a"'

- name: no name
  spec: {generators: [{clusters: {}}]}
  error: 'spec.template.metadata.name is empty'

- name: braces that stay open
  spec: {generators: [{clusters: {}}], template: {spec: {sources: [{path: '{{name}}{{'}]}}}
  error: 'spec.template.spec.sources[0].path: a {{ is never closed'

- name: an unknown option
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: 'a'}}, goTemplateOptions: [strict]}
  error: 'spec.goTemplateOptions[0]'

- name: a missing key
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{.c}}'}}, goTemplateOptions: [missingkey=error]}
  error: 'map has no entry for key "c"'

- name: env
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{env "A"}}'}}}
  error: 'function "env" not defined'

- name: expandenv
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{expandenv "A"}}'}}}
  error: 'function "expandenv" not defined'

- name: getHostByName
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{getHostByName "localhost"}}'}}}
  error: 'function "getHostByName" not defined'

- name: tpl without end
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{tpl "{{tpl . .}}" "{{tpl . .}}"}}'}}}
  error: 'tpl calls itself'

- name: slugify with its arguments swapped
  spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: '{{slugify .a 5}}'}}}
  error: 'write slugify TEXT'

- name: a patch that is not YAML
  spec: {generators: [{clusters: {}}], template: {metadata: {name: a}}, templatePatch: 'a: ['}
  error: 'spec.templatePatch, as filled for the Application "a": it is not YAML'

- name: a patch that is a list
  spec: {generators: [{clusters: {}}], template: {metadata: {name: a}}, templatePatch: '[a]'}
  error: 'it is not a map'

- name: a patch with a number for a label
  spec: {generators: [{clusters: {}}], template: {metadata: {name: a}}, templatePatch: 'metadata: {labels: {a: 1}}'}
  error: 'metadata.labels has a value of type number'

- name: a bad pattern of files
  spec: {generators: [{git: {repoURL: repo, revision: main, files: [{path: "a["}]}}]}
  error: 'spec.generators[0].git.files[0].path: "a[" is not a valid pattern'
