# Count a message once, though the device sends it again.
pipelines:
  - name: dedup
    topic: "sensors/{device}"
    time: {field: ts}
    dedup: {sequence: seq}
    fields: [pulses]
    window: {type: tumbling, size: 1m}
    aggregates: [sum]

#> sensors/a {"ts":"2026-01-01T00:00:01Z","seq":1,"pulses":5}
#> sensors/a {"ts":"2026-01-01T00:00:01Z","seq":1,"pulses":5}
#> sensors/a {"ts":"2026-01-01T00:00:02Z","seq":2,"pulses":2}
#< dedup,device=a pulses_sum=7 1767225600000000000
