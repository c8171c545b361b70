version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert, wastedassign]
  settings:
    misspell:
      ignore-rules: [mosquitto]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
