# Shelly first generation, one value on each topic
topic: "shellies/{device}/{field...}"
format: value
exclude: ["#/online", "#/announce", "#/info", "#/status", "#/command/#", "#/set"]
# Meters: relay_*_energy roller_*_energy light_*_energy color_*_energy white_*_energy emeter_*_total emeter_*_total_returned
