# ChirpStack uplinks, as decoded by the device profile's codec
topic: "application/+/device/{device}/event/up"
labels: [{name: device, path: deviceInfo.devEui}]
time: {field: "time|publishedAt"}
values: object
item_names: [name, label, key, type, measurementId, sensor, id, channel]
