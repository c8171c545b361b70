# Windows that halve or double with each device's rate, to hold about ten readings.
pipelines:
  - name: adaptive
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: adaptive, target: 10, min_size: 15s, max_size: 4m}
    aggregates: [count]

#> sensors/a {"ts":"2026-01-01T00:00:00Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:00:30Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:01:00Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:01:30Z","level":1}
#< adaptive,device=a level_count=1i 1767225600000000000
#< adaptive,device=a level_count=1i 1767225630000000000
#< adaptive,device=a level_count=2i 1767225660000000000
