# The two devices that drew the most power in each minute.
pipelines:
  - name: top
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1m}
    aggregates: [mean]
    top: {n: 2, by: power_mean}

#> sensors/a {"ts":"2026-01-01T00:00:01Z","power":10}
#> sensors/b {"ts":"2026-01-01T00:00:01Z","power":30}
#> sensors/c {"ts":"2026-01-01T00:00:01Z","power":20}
#< top,device=b power_mean=30,rank=1i 1767225600000000000
#< top,device=c power_mean=20,rank=2i 1767225600000000000
