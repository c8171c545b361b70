# One result for each run of a machine: five quiet minutes end it.
pipelines:
  - name: session
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: session, gap: 5m}
    aggregates: [max, count]

#> sensors/press {"ts":"2026-01-01T00:00:00Z","force":3}
#> sensors/press {"ts":"2026-01-01T00:04:00Z","force":7}
#> sensors/press {"ts":"2026-01-01T00:20:00Z","force":5}
#< session,device=press force_max=7,force_count=2i 1767225600000000000
#< session,device=press force_max=5,force_count=1i 1767226800000000000
