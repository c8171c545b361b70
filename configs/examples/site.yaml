# One window for all the devices of a site, with their temperatures weighted by flow.
pipelines:
  - name: site
    topic: "sensors/{site}/{device}"
    time: {field: ts}
    key: [site]
    fields: [temperature]
    window: {type: tumbling, size: 1m}
    aggregates: [weighted_mean]
    weight: flow

#> sensors/north/a {"ts":"2026-01-01T00:00:01Z","temperature":10,"flow":3}
#> sensors/north/b {"ts":"2026-01-01T00:00:02Z","temperature":30,"flow":1}
#< site,site=north temperature_weighted_mean=15 1767225600000000000
