version: "2"

run:
  tests: true
  build-tags: [vectors, faults, upgrade, browser, screenshot, sdkexempt]

# Linters that find faults, and those that keep one spelling for one thing. Left out on purpose:
#   - counters of length and complexity (funlen, cyclop, lll, nestif…): a reader judges those better;
#   - those that add lines without adding meaning (wsl, nlreturn, varnamelen, exhaustruct, mnd, err113,
#     wrapcheck, paralleltest, goconst);
#   - contextcheck and containedctx: runs and renewals outlive the call that starts them, by design;
#   - gochecknoglobals: it cannot tell a constant table or a Lua script from state;
#   - gosmopolitan: local time zones and Chinese text are features here.
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - exptostd
    - fatcontext
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - godox
    - goprintffuncname
    - gosec
    - intrange
    - loggercheck
    - makezero
    - mirror
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - promlinter
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - spancheck
    - sqlclosecheck
    - thelper
    - tparallel
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - whitespace

  settings:
    depguard:
      rules:
        nacos:
          files: ["$all", "!$test", "!**/nacoswatch/**", "!**/internal/nacosenv/**"]
          deny:
            - pkg: github.com/nacos-group
              desc: only nacoswatch imports the Nacos SDK, so that other programs link no gRPC
        # The layers of docs/architecture.md, from the top. Each rule denies the packages of a layer to that
        # layer and to all below it.
        interfaces:
          files: ["!$test", "${base-path}/scheduler/*.go", "${base-path}/client/**", "${base-path}/internal/engine/**", "${base-path}/internal/configsync/**", "${base-path}/internal/sweep/**", "${base-path}/internal/delivery/**", "${base-path}/internal/executor/**", "${base-path}/internal/fleetstore/**", "${base-path}/internal/membership/**", "${base-path}/internal/history/**", "${base-path}/internal/audit/**", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/registry/**", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron$, desc: &direction imports point down the layers of docs/architecture.md}
            - {pkg: github.com/fleetcron/fleetcron/admin, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/metrics, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/tracing, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/notify, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/cmd, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/scheduler, desc: *direction}
        components:
          files: ["!$test", "${base-path}/client/**", "${base-path}/internal/engine/**", "${base-path}/internal/configsync/**", "${base-path}/internal/sweep/**", "${base-path}/internal/delivery/**", "${base-path}/internal/executor/**", "${base-path}/internal/fleetstore/**", "${base-path}/internal/membership/**", "${base-path}/internal/history/**", "${base-path}/internal/audit/**", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/registry/**", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/client, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/engine, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/configsync, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/sweep, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/delivery, desc: *direction}
        services:
          files: ["!$test", "${base-path}/internal/executor/**", "${base-path}/internal/fleetstore/**", "${base-path}/internal/membership/**", "${base-path}/internal/history/**", "${base-path}/internal/audit/**", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/registry/**", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/internal/executor, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/fleetstore, desc: *direction}
        fleet:
          files: ["!$test", "${base-path}/internal/membership/**", "${base-path}/internal/history/**", "${base-path}/internal/audit/**", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/registry/**", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/internal/membership, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/history, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/audit, desc: *direction}
        rules:
          files: ["!$test", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/registry/**", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/internal/plan, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/alerting, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/taskindex, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/registry, desc: *direction}
        storage:
          files: ["!$test", "${base-path}/lock/**", "${base-path}/internal/record/**", "${base-path}/internal/rundata/**", "${base-path}/internal/conf/**", "${base-path}/config/**", "${base-path}/cronexpr/**", "${base-path}/nacoswatch/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/lock, desc: *direction}
            - {pkg: github.com/fleetcron/fleetcron/internal/record, desc: *direction}
        purity:
          files: ["!$test", "${base-path}/internal/plan/**", "${base-path}/internal/alerting/**", "${base-path}/internal/taskindex/**", "${base-path}/internal/record/**", "${base-path}/internal/conf/**"]
          deny:
            - {pkg: github.com/fleetcron/fleetcron/lock, desc: &pure these packages do no I/O}
            - {pkg: github.com/redis, desc: *pure}
        leaks:
          files: ["$all", "!$test"]
          deny:
            - pkg: go.uber.org/goleak
              desc: for tests only
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.Print(|f|ln)|log\.(Print|Fatal|Panic)(|f|ln)|print|println|os\.Exit|signal\.Notify(|Context))$
          msg: the library prints nothing, never exits and catches no signal
    gosec:
      excludes:
        - G104 # errcheck reports these
        - G115 # every integer conversion, whatever its range
        - G204 # tests start the servers they need, and the library starts nothing
        - G304 # reading a file that the user names is the job
        - G404 # jitter and seeded tests need no secret randomness
    govet:
      enable-all: true
      disable:
        - fieldalignment # fields are ordered for the reader
        - shadow # `if err := …` is idiomatic
    nolintlint:
      require-explanation: true
      require-specific: true
    sloglint:
      no-mixed-args: false
    thelper:
      # A function that takes t is often a test's body, whose own lines should be the ones reported.
      test: {begin: false}
      benchmark: {begin: false}
      tb: {begin: false, name: false}

  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
      - common-false-positives # subprocesses and files named by a variable
    rules:
      - # Programs and tests may print, exit and catch signals.
        path: (^|/)(cmd|examples|bench|test|scripts)/|_test\.go$
        linters: [forbidigo]
      - # Tests talk to their own servers on loopback, with passwords of their own.
        path: (^|/)(test|bench)/|_test\.go$
        linters: [gosec, noctx]
      - # An Example is written as a main function is: log.Fatal after a defer.
        path: _test\.go$
        linters: [gocritic]
        text: exitAfterDefer
      - # Task functions and handlers read better with their parameters named.
        linters: [revive]
        text: ^unused-parameter

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetcron/fleetcron]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
