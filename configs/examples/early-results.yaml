# The hour's total so far, every 15 minutes. Each result overwrites the one before.
pipelines:
  - name: early_results
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1h}
    trigger: {every: 15m}
    aggregates: [sum]

#> sensors/a {"ts":"2026-01-01T00:05:00Z","rain":1}
#> sensors/a {"ts":"2026-01-01T00:16:00Z","rain":2}
#> sensors/a {"ts":"2026-01-01T00:31:00Z","rain":4}
#< early_results,device=a rain_sum=3 1767225600000000000
#< early_results,device=a rain_sum=7 1767225600000000000
#< early_results,device=a rain_sum=7 1767225600000000000
