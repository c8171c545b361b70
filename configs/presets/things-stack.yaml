# The Things Stack uplinks, as decoded by the payload formatter
topic: "v3/+/devices/{device}/up"  # with several applications, write {application} for the +
labels: [{name: device, path: end_device_ids.device_id}]
time: {field: received_at}
values: uplink_message.decoded_payload
