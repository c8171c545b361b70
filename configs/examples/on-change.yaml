# Report when the level has moved by more than 5 since the last report.
pipelines:
  - name: on_change
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: global}
    trigger: {delta: {field: level, threshold: 5}, purge: true}
    aggregates: [last]

#> sensors/tank {"ts":"2026-01-01T00:00:01Z","level":50}
#> sensors/tank {"ts":"2026-01-01T00:00:02Z","level":53}
#> sensors/tank {"ts":"2026-01-01T00:00:03Z","level":56}
#< on_change,device=tank level_last=56 1767225603000000000
