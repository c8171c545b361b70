# Flink's rule for lateness: a reading whose window has closed goes to lateness_late.
pipelines:
  - name: lateness
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1m}
    watermark: {out_of_orderness: 10s}
    allowed_lateness: 0s
    aggregates: [count]

#> sensors/a {"ts":"2026-01-01T00:00:10Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:01:05Z","level":2}
#> sensors/a {"ts":"2026-01-01T00:00:50Z","level":3}
#> sensors/a {"ts":"2026-01-01T00:01:15Z","level":4}
#> sensors/a {"ts":"2026-01-01T00:00:55Z","level":5}
#< lateness,device=a level_count=2i 1767225600000000000
#< lateness_late,device=a level=5 1767225655000000000
#< lateness,device=a level_count=2i 1767225660000000000
