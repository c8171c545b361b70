# Tasmota sensor telemetry
topic: "tele/{device}/SENSOR"
time: {field: Time}  # the device's local time: add zone if that is not the gateway's
skip: ["*_Id", "*_ID", "*_UID", "*_Address", "*_mac", "*_MAC", "*_Meter_id", "*_Meter_number", "*_TotalStartTime", "*Unit"]
# Meters: ENERGY_Total ENERGY_Total_* ENERGY_TotalTariff_* ENERGY_Today ENERGY_Today_* ENERGY_ImportActive* ENERGY_ExportActive* ENERGY_ExportTariff_* COUNTER_C* *_Total_in *_Total_out
