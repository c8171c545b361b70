# The Things Stack uplinks, as decoded by the payload formatter
topic: "v3/+/devices/{device}/up"
labels: [{name: device, path: end_device_ids.device_id}]
time: {field: received_at}
values: uplink_message.decoded_payload
item_names: [name, label, key, type, measurementId, sensor, id, channel]
origin: {of: device, path: end_device_ids.application_ids.application_id}
