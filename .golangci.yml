version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Each rule lists the packages of this module that one layer may import.
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/ccsid/**", "**/internal/console/**", "**/internal/store/**", "!**/natstest/**", "!$test"]
          deny: &module [{pkg: github.com/mqgateway/mqgateway, desc: imports point one way}]
          allow:
            - github.com/mqgateway/mqgateway/internal/store
        mqmd:
          list-mode: lax
          files: ["**/mqmd/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/ccsid
        rfh2:
          list-mode: lax
          files: ["**/rfh2/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/ccsid
        jms:
          list-mode: lax
          files: ["**/jms/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/ccsid
        message-tools:
          list-mode: lax
          files: ["**/internal/headers/**", "**/internal/msgfile/**", "**/internal/restwire/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/ccsid
        selector:
          list-mode: lax
          files: ["**/internal/selector/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/headers
        transportmap:
          list-mode: lax
          files: ["**/transportmap/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/ccsid
            - github.com/mqgateway/mqgateway/internal/headers
            - github.com/mqgateway/mqgateway/internal/expression
            - github.com/mqgateway/mqgateway/internal/restwire
            - github.com/mqgateway/mqgateway/internal/suggest
        expression:
          list-mode: lax
          files: ["**/internal/expression/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/headers
            - github.com/mqgateway/mqgateway/internal/suggest
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/config/
            - github.com/mqgateway/mqgateway/internal/store$
            - github.com/mqgateway/mqgateway/internal/auth
            - github.com/mqgateway/mqgateway/internal/driver$
            - github.com/mqgateway/mqgateway/internal/headers
            - github.com/mqgateway/mqgateway/internal/suggest
        auth:
          list-mode: lax
          files: ["**/internal/auth/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/store
        history:
          list-mode: lax
          files: ["**/internal/history/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/engine
        dispatch:
          list-mode: lax
          files: ["**/internal/dispatch/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/engine
            - github.com/mqgateway/mqgateway/internal/history
            - github.com/mqgateway/mqgateway/internal/selector
        bus:
          list-mode: lax
          files: ["**/internal/bus/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/engine
            - github.com/mqgateway/mqgateway/internal/history
            - github.com/mqgateway/mqgateway/internal/store
        cluster:
          list-mode: lax
          files: ["**/internal/cluster/*.go", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/engine
            - github.com/mqgateway/mqgateway/internal/store
        broker:
          list-mode: lax
          files: ["**/broker/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/cluster
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/engine
            - github.com/mqgateway/mqgateway/internal/store
        mqsim:
          list-mode: lax
          files: ["**/mqsim/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/restwire
            - github.com/mqgateway/mqgateway/internal/simwire
        drivers:
          list-mode: lax
          files: ["**/internal/driver/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/driver
            - github.com/mqgateway/mqgateway/internal/headers
            - github.com/mqgateway/mqgateway/internal/restwire
            - github.com/mqgateway/mqgateway/internal/simwire
        bridge:
          list-mode: lax
          files: ["**/bridge/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/selector
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/broker
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/driver
            - github.com/mqgateway/mqgateway/internal/engine
        archive:
          list-mode: lax
          files: ["**/internal/archive/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/broker
            - github.com/mqgateway/mqgateway/transportmap
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/msgfile
        errcode:
          list-mode: lax
          files: ["**/internal/errcode/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/broker
            - github.com/mqgateway/mqgateway/internal/auth
        protocols:
          list-mode: lax
          files: ["**/internal/stomp/**", "**/internal/httpapi/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/auth
            - github.com/mqgateway/mqgateway/bridge
            - github.com/mqgateway/mqgateway/broker
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/mqmd
            - github.com/mqgateway/mqgateway/rfh2
            - github.com/mqgateway/mqgateway/internal/headers
            - github.com/mqgateway/mqgateway/internal/errcode
            - github.com/mqgateway/mqgateway/internal/stomp/frame
            - github.com/mqgateway/mqgateway/internal/archive
            - github.com/mqgateway/mqgateway/internal/msgfile
            - github.com/mqgateway/mqgateway/internal/explain
            - github.com/mqgateway/mqgateway/internal/selector
            - github.com/mqgateway/mqgateway/transportmap
        metrics:
          list-mode: lax
          files: ["**/internal/metrics/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/bridge
            - github.com/mqgateway/mqgateway/jms
            - github.com/mqgateway/mqgateway/internal/bus
            - github.com/mqgateway/mqgateway/internal/dispatch
            - github.com/mqgateway/mqgateway/internal/engine
            - github.com/mqgateway/mqgateway/internal/version
        commands:
          list-mode: lax
          files: ["**/cmd/gateway/**", "!$test"]
          deny: *module
          allow:
            - github.com/mqgateway/mqgateway/internal/app
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
