# The parts made so far in each hour, every 20 minutes.
pipelines:
  - name: cumulate
    topic: "lines/{device}"
    time: {field: ts}
    window: {type: cumulate, size: 1h, slide: 20m}
    aggregates: [sum]

#> lines/a {"ts":"2026-01-01T00:05:00Z","parts":3}
#> lines/a {"ts":"2026-01-01T00:45:00Z","parts":4}
#< cumulate,device=a parts_sum=3 1767226800000000000
#< cumulate,device=a parts_sum=3 1767228000000000000
#< cumulate,device=a parts_sum=7 1767229200000000000
