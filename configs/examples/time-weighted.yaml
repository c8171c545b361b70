# A device that reports only on change: its value stands for up to two minutes.
pipelines:
  - name: time_weighted
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1m}
    hold: 2m
    aggregates: [time_mean, integral, count]

#> sensors/heater {"ts":"2026-01-01T00:00:00Z","watts":1000}
#> sensors/heater {"ts":"2026-01-01T00:00:15Z","watts":200}
#> sensors/heater {"ts":"2026-01-01T00:05:00Z","watts":100}
#< time_weighted,device=heater watts_time_mean=400,watts_integral=24000,watts_count=2i 1767225600000000000
#< time_weighted,device=heater watts_time_mean=200,watts_integral=12000,watts_count=0i 1767225660000000000
#< time_weighted,device=heater watts_time_mean=200,watts_integral=3000,watts_count=0i 1767225720000000000
#< time_weighted,device=heater watts_time_mean=100,watts_integral=6000,watts_count=1i 1767225900000000000
