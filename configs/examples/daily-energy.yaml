# A meter's use on each local day, through a reset. 29 March 2026 has 23 hours in Berlin.
pipelines:
  - name: daily_energy
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: tumbling, size: 1d, zone: Europe/Berlin}
    aggregates: [increase]

#> sensors/meter {"ts":"2026-03-29T00:00:00+01:00","kwh":100}
#> sensors/meter {"ts":"2026-03-29T23:30:00+02:00","kwh":112}
#> sensors/meter {"ts":"2026-03-30T00:15:00+02:00","kwh":1}
#< daily_energy,device=meter kwh_increase=12 1774738800000000000
#< daily_energy,device=meter kwh_increase=1 1774821600000000000
