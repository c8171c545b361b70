# Shelly first generation, one value on each topic
topic: "shellies/{device}/{field...}"
format: value
exclude: ["#/online", "#/announce", "#/info", "#/status", "#/command/#", "#/set"]
