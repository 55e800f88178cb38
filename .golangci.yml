version: "2"

run:
  build-tags: [image, release, disable_grpc_modules]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - funlen
    - gocritic
    - importas
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        one-way:
          files: ["**/source/*.go", "**/render/*.go", "**/inventory/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/trimtab-dev/trimtab/render/internal]
          deny:
            - {pkg: github.com/trimtab-dev/trimtab/source, desc: "source, render and inventory import none of the other three"}
            - {pkg: github.com/trimtab-dev/trimtab/render, desc: "source, render and inventory import none of the other three"}
            - {pkg: github.com/trimtab-dev/trimtab/inventory, desc: "source, render and inventory import none of the other three"}
            - {pkg: github.com/trimtab-dev/trimtab/sync, desc: "source, render and inventory import none of the other three"}
    funlen: {lines: 70, statements: 60}
    importas:
      no-unaliased: true
      alias:
        - {pkg: github.com/trimtab-dev/trimtab/sync, alias: trimsync}
  exclusions:
    # Unchecked errors of Close, Remove and printing.
    presets: [std-error-handling]
    rules:
      # Repositories still use kustomize's deprecated fields.
      - {path: ^render/, linters: [staticcheck], text: "SA1019: .*(PatchesJson6902|PatchesStrategicMerge|v\\.Vars)"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/trimtab-dev/trimtab]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
