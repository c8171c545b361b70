# Zigbee2MQTT device states
topic: "zigbee2mqtt/{device...}"
exclude: ["+/bridge/#", "#/availability", "#/action", "#/set", "#/set/+", "#/get", "#/get/+"]
time: {field: last_seen}  # sent only with Zigbee2MQTT's advanced.last_seen; else the arrival time
skip: [last_seen, version, "*_version", "*Version", "*firmware*", update_progress, update_remaining,
  "device_*ID", "device_*Name", device_dateCode, device_ieeeAddr, device_model, device_networkAddress]
dedup: {unchanged: true}
# Meters: energy energy_l* energy_a energy_b energy_c energy_phase_* energy_left energy_right produced_energy* energy_produced* water_consumed
