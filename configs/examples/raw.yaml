# No window: each reading goes upstream as it is, under the same guarantee.
pipelines:
  - name: raw
    topic: "sensors/{device}"
    time: {field: ts}
    window: {type: none}

#> sensors/door {"ts":"2026-01-01T00:00:01Z","open":1}
#> sensors/door {"ts":"2026-01-01T00:00:09Z","open":0}
#< raw,device=door open=1 1767225601000000000
#< raw,device=door open=0 1767225609000000000
