# A fridge that is above 8 °C for 15 minutes, and back below 6 °C. With no window, there are only alarms.
pipelines:
  - name: fridge
    topic: "cold/{device}"
    time: {field: ts}
    alarms:
      - {name: warm, raise: "t > 8", for: 15m, clear: "t < 6", severity: critical, message: "{device} is at {t}"}
      - {name: dead, silent: 30m}

#> cold/f1 {"ts":"2026-01-01T00:00:00Z","t":8.5}
#> cold/f1 {"ts":"2026-01-01T00:10:00Z","t":9.1}
#> cold/f1 {"ts":"2026-01-01T00:20:00Z","t":7}
#> cold/f1 {"ts":"2026-01-01T00:30:00Z","t":5}
#< fridge_alarms,alarm=warm,device=f1,severity=critical active=1i,message="f1 is at 9.1" 1767226500000000000
#< fridge_alarms,alarm=warm,device=f1,severity=critical active=0i,message="f1 is at 5" 1767227400000000000
