pipelines:
  - name: p
    topic: "meters/{device}"
    time: {field: ts}
    fields: [{name: n, counter: {wrap: 65536}}]
    aggregates: [increase]
    window: {type: tumbling, size: 1h}
