# Mean, minimum, maximum and count for each device and minute.
pipelines:
  - name: tumbling
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1m}

#> sensors/a {"ts":"2026-01-01T00:00:10Z","temperature":20}
#> sensors/a {"ts":"2026-01-01T00:00:40Z","temperature":22}
#> sensors/a {"ts":"2026-01-01T00:01:10Z","temperature":25}
#< tumbling,device=a temperature_mean=21,temperature_min=20,temperature_max=22,temperature_count=2i 1767225600000000000
#< tumbling,device=a temperature_mean=25,temperature_min=25,temperature_max=25,temperature_count=1i 1767225660000000000
