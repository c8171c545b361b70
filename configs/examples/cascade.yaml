# Minutes, merged into hours: the hour's mean is that of its readings, not of its minutes.
pipelines:
  - name: cascade
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1m}
    aggregates: [mean]
  - name: hourly
    from: cascade
    window: {type: tumbling, size: 1h}
    aggregates: [mean, median]

#> sensors/a {"ts":"2026-01-01T00:00:01Z","level":1}
#> sensors/a {"ts":"2026-01-01T00:00:02Z","level":3}
#> sensors/a {"ts":"2026-01-01T00:01:01Z","level":8}
#< cascade,device=a level_mean=2 1767225600000000000
#< cascade,device=a level_mean=8 1767225660000000000
#< hourly,device=a level_mean=4,level_median=3 1767225600000000000
