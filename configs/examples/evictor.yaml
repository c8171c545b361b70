# At every second reading, the peak of the last minute of readings.
pipelines:
  - name: evictor
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: global}
    trigger: {count: 2}
    evictor: {age: 1m}
    aggregates: [max]

#> sensors/a {"ts":"2026-01-01T00:00:00Z","wind":30}
#> sensors/a {"ts":"2026-01-01T00:00:30Z","wind":12}
#> sensors/a {"ts":"2026-01-01T00:01:10Z","wind":9}
#> sensors/a {"ts":"2026-01-01T00:01:20Z","wind":10}
#< evictor,device=a wind_max=30 1767225630000000000
#< evictor,device=a wind_max=12 1767225680000000000
