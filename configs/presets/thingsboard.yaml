# ThingsBoard gateway telemetry
topic: "v1/gateway/telemetry"
records: "{device}"
time: {field: ts}
values: "values|."
