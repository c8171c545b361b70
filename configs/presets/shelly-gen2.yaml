# Shelly Plus, Pro and later: RPC notifications and status topics
topic: "{device}/events/rpc"
time: {field: params.ts, unit: s}
values: params
skip: ["*_id", "*_ts", "*_source", "*_timer_started_at", "events_*", "sys_*", "ble_*", "cloud_*", "mqtt_*", "ws_*", wifi_ssid]
repeats: {across_topics: true, within: 2m}  # a device may send each change on both topics
also:
  - topic: "{device}/status/{field}"
    exclude: ["#/sys", "#/ble", "#/cloud", "#/mqtt", "#/ws"]
    skip: ["*_id", "*_ts", "*_source", "*_timer_started_at", wifi_ssid]
# Meters: *_aenergy_total *_total_act_energy *_total_act_ret_energy *_total_act *_total_act_ret *_counts_total *_counts_xtotal
