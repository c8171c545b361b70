pipelines:
  - name: p
    topic: "meters/{device}"
    time: {field: ts}
    aggregates: [difference]
    window: {type: tumbling, size: 1h}
