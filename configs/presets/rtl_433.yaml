# rtl_433 radio sensor events
topic: "rtl_433/+/events"
labels: [{name: model}, {name: channel, optional: true}, {name: id, optional: true}]
time: {field: time}  # the receiver's local time: add zone if that is not the gateway's
skip: [mic, mod, protocol, type, subtype, message_type, sequence_num, code, "codes_*", data, "raw*", "rows_*", num_rows, "*_id", sid]
repeats: {within: 2s, ignore: [rssi, snr, noise, "freq*", mod, sequence_num, "repeat*"]}
# Meters: rain_mm rain_in strike_count energy_kWh total_kWh consumption_data Consumption LastConsumption LastConsumptionCount volume_m3
