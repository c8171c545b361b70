# A total that never starts again, reported at every second reading.
pipelines:
  - name: running_total
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: global}
    trigger: {count: 2}
    aggregates: [sum]

#> sensors/line1 {"ts":"2026-01-01T00:00:01Z","parts":3}
#> sensors/line1 {"ts":"2026-01-01T00:00:02Z","parts":4}
#> sensors/line1 {"ts":"2026-01-01T00:00:03Z","parts":5}
#> sensors/line1 {"ts":"2026-01-01T00:00:04Z","parts":1}
#< running_total,device=line1 parts_sum=7 1767225602000000000
#< running_total,device=line1 parts_sum=13 1767225604000000000
