# A two-minute moving mean, every minute.
pipelines:
  - name: sliding
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: sliding, size: 2m, slide: 1m}
    aggregates: [mean]

#> sensors/a {"ts":"2026-01-01T00:00:10Z","temperature":20}
#> sensors/a {"ts":"2026-01-01T00:01:10Z","temperature":24}
#< sliding,device=a temperature_mean=20 1767225540000000000
#< sliding,device=a temperature_mean=22 1767225600000000000
#< sliding,device=a temperature_mean=24 1767225660000000000
