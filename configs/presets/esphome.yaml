# ESPHome entity states
topic: "{device}/+/{field}/state"
format: value
exclude: ["homeassistant/#", "homie/#", "zigbee2mqtt/#", "+/+/set/state", "+/text/#"]
origin: {of: field}  # two types may share an object's name
# Meters: energy *_energy energy_total energy_consumed* energy_produced* energy_delivered* energy_returned* total_energy*
