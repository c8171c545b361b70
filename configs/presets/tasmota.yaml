# Tasmota sensor telemetry
topic: "tele/{device}/SENSOR"
time: {field: Time}  # the device's local time: add zone if that is not the gateway's
skip: ["*_Id", "*_ID", "*_UID", "*_Address", "*_mac", "*_MAC", "*_Meter_id", "*_Meter_number", "*_TotalStartTime", "*Unit"]
