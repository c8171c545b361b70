pipelines:
  - name: p
    topic: "noise/{device}"
    time: {field: ts}
    fields: [{name: energy, expr: "10 ** (db / 10)", hidden: true}]
    compute: [{name: db_mean, expr: "round(1000 * log10(energy_mean)) / 100"}]
    window: {type: tumbling, size: 1h}
