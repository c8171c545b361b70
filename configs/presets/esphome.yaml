# ESPHome entity states
topic: "{device}/+/{field}/state"
format: value
exclude: ["homeassistant/#", "homie/#", "zigbee2mqtt/#", "+/+/set/state", "+/text/#"]
