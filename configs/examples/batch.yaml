# Batches of three readings, or of fewer ten seconds after the first.
pipelines:
  - name: batch
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: count, size: 3}
    trigger: {timeout: 10s, purge: true}
    aggregates: [mean, count]

#> sensors/a {"ts":"2026-01-01T00:00:01Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:00:02Z","level":2}
#> sensors/a {"ts":"2026-01-01T00:00:03Z","level":6}
#> sensors/a {"ts":"2026-01-01T00:00:04Z","level":9}
#< batch,device=a level_mean=3,level_count=3i 1767225601000000000
#< batch,device=a level_mean=9,level_count=1i 1767225604000000000
