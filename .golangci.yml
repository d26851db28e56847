version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: stamps come from internal/finetime, since this clock is coarse on Windows
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: "^(asr|capture|ledger|live|transport|\
          internal/(connection|doctor|engine|input|pipeline|translate|voice))/"
      - linters: [forbidigo]
        path: _test\.go$|^asr/asrtest/|^internal/engine/(assets|compat|server)/|^transport/tls\.go$
      - linters: [forbidigo]
        source: Deadline\(time|WriteControl\(
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
