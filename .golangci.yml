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
        # Imports run one way. Each of these rules names a layer, and the layers that may import it.
        daemon:
          files: [$all, "!$test", &cmd "!**/cmd/trimtab*/*"]
          deny: [{pkg: github.com/trimtab-dev/trimtab/internal/daemon, desc: &down "imports run one way; see docs/architecture.md"}]
        web:
          files: [$all, "!$test", *cmd, &daemon "!**/internal/daemon/**", &web "!**/internal/web/**"]
          deny:
            - {pkg: github.com/trimtab-dev/trimtab/internal/web, desc: *down}
            - {pkg: github.com/trimtab-dev/trimtab/internal/terminal, desc: *down}
        catalog:
          files: [$all, "!$test", *cmd, *daemon, *web, &terminal "!**/internal/terminal/**", &catalog "!**/internal/catalog/**"]
          deny: [{pkg: github.com/trimtab-dev/trimtab/internal/catalog, desc: *down}]
        guest:
          files: [$all, "!$test", *cmd, *daemon, *web, *terminal, *catalog, &guest "!**/internal/guest/**"]
          deny: [{pkg: github.com/trimtab-dev/trimtab/internal/guest, desc: *down}]
        report:
          files: [$all, "!$test", *cmd, *daemon, *web, *terminal, *catalog, *guest, &report "!**/internal/report/**", &test "!**/internal/test/**"]
          list-mode: lax
          # The forges' client imports nothing of trimtab's, and setup opens it.
          allow: [github.com/trimtab-dev/trimtab/internal/report/forge]
          deny:
            - {pkg: github.com/trimtab-dev/trimtab/internal/report, desc: *down}
            - {pkg: github.com/trimtab-dev/trimtab/internal/setup, desc: *down}
        sync:
          files: [$all, "!$test", *cmd, *daemon, *web, *terminal, *catalog, *guest, *report, *test, "!**/internal/setup/**", "!**/sync/**"]
          deny: [{pkg: github.com/trimtab-dev/trimtab/sync, desc: *down}]
        parts-of-sync:
          files: ["**/sync/internal/**", "**/sync/event/**", "**/sync/diff/**"]
          deny: [{pkg: github.com/trimtab-dev/trimtab/sync$, desc: the parts of the engine never import its loop}]
        render:
          files: ["**/render/**", "!$test"]
          deny:
            - &source {pkg: github.com/trimtab-dev/trimtab/source, desc: &apart "source, render, inventory and what they import use none of the other three, nor the Configuration"}
            - &inventory {pkg: github.com/trimtab-dev/trimtab/inventory, desc: *apart}
            - &config {pkg: github.com/trimtab-dev/trimtab/internal/config, desc: *apart}
        source:
          files: ["**/source/**", "!$test"]
          deny: [&render {pkg: github.com/trimtab-dev/trimtab/render, desc: *apart}, *inventory, *config]
        inventory:
          files: ["**/inventory/**", "!$test"]
          deny: [*render, *source, *config]
        foundations:
          files: ["**/internal/{concurrent,fetch,kube,limit,manifest,naming,secret,statedir}/**", "!$test"]
          deny: [*render, *source, *inventory, *config]
        pure:
          files: ["**/sync/internal/{desired,plan,status,work,observed,fault,cause}/*", "!$test"]
          list-mode: lax
          allow:
            - github.com/trimtab-dev/trimtab/sync/internal/desired
            - github.com/trimtab-dev/trimtab/sync/internal/fault
            - github.com/trimtab-dev/trimtab/sync/internal/list
            - github.com/trimtab-dev/trimtab/sync/internal/observed
            - github.com/trimtab-dev/trimtab/sync/internal/work
          deny:
            - {pkg: k8s.io/client-go, desc: &pure "this package decides by values alone, and imports no client"}
            - {pkg: github.com/trimtab-dev/trimtab/internal/kube$, desc: *pure}
            - {pkg: github.com/trimtab-dev/trimtab/internal/kube/lease, desc: *pure}
            - {pkg: github.com/trimtab-dev/trimtab/internal/kube/state, desc: *pure}
            - {pkg: github.com/trimtab-dev/trimtab/internal/fetch, desc: *pure}
            - {pkg: github.com/trimtab-dev/trimtab/source, desc: *pure}
            - {pkg: github.com/trimtab-dev/trimtab/sync, desc: *pure}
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
      - {path: ^render/, linters: [staticcheck], text: "SA1019: .*(PatchesJson6902|PatchesStrategicMerge|spec\\.Vars)"}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/trimtab-dev/trimtab]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
