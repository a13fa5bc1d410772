version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [exportfs]
    # Imports point only against the flow of data; see docs/architecture.md. The longest prefix wins.
    depguard:
      rules:
        pcaps:
          files: ["**/pcaps/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/decode, desc: pcaps knows only frames}
            - {pkg: github.com/madcap/madcap/rmpp, desc: pcaps knows only frames}
            - {pkg: github.com/madcap/madcap/flows, desc: pcaps knows only frames}
            - {pkg: github.com/madcap/madcap/internal, desc: pcaps knows only frames}
        decode:
          files: ["**/decode/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/rmpp, desc: decode is stateless}
            - {pkg: github.com/madcap/madcap/flows, desc: decode is stateless}
        rmpp:
          files: ["**/rmpp/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: rmpp is usable on its own}
        flow:
          files: ["**/flows/flow/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: flow holds only results}
        check:
          files: ["**/flows/check/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/madcap/madcap/flows/flow
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: check knows no tracker and no engine}
        rules:
          files: ["**/flows/rules/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/madcap/madcap/flows/check
            - github.com/madcap/madcap/flows/flow
            - github.com/madcap/madcap/flows/internal/fact
            - github.com/madcap/madcap/flows/internal/hosts
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: rules see facts and no tracker or engine}
        trackers:
          files: ["**/flows/internal/**", "!**/flows/internal/engine/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/flows/check, desc: trackers state facts and judge nothing}
            - {pkg: github.com/madcap/madcap/flows/rules, desc: trackers state facts and judge nothing}
            - {pkg: github.com/madcap/madcap/flows/internal/engine, desc: trackers state facts and judge nothing}
        engine:
          files: ["**/flows/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/madcap/madcap/flows/check
            - github.com/madcap/madcap/flows/flow
            - github.com/madcap/madcap/flows/internal/fact
            - github.com/madcap/madcap/flows/internal/clock
            - github.com/madcap/madcap/flows/internal/store
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: the engine names no rule and no tracker}
        report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/madcap/madcap/flows/check
            - github.com/madcap/madcap/flows/flow
            - github.com/madcap/madcap/flows/compare
            - github.com/madcap/madcap/flows/merge
          deny:
            - {pkg: github.com/madcap/madcap/flows, desc: reports are handed their data}
            - {pkg: github.com/madcap/madcap/internal/replay, desc: reports are handed their data}
        product:
          files: ["$all", "!**/internal/dev/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/madcap/madcap/internal/dev, desc: dev is for tests}
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
