# The median of the last three readings, at each reading: a spike filter.
pipelines:
  - name: last_n
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: count, size: 3, slide: 1}
    aggregates: [median]

#> sensors/a {"ts":"2026-01-01T00:00:01Z","level":5}
#> sensors/a {"ts":"2026-01-01T00:00:02Z","level":5}
#> sensors/a {"ts":"2026-01-01T00:00:03Z","level":90}
#> sensors/a {"ts":"2026-01-01T00:00:04Z","level":6}
#< last_n,device=a level_median=5 1767225601000000000
#< last_n,device=a level_median=5 1767225601000000001
#< last_n,device=a level_median=5 1767225601000000002
#< last_n,device=a level_median=6 1767225602000000000
