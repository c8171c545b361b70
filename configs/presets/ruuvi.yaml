# Ruuvi Gateway, with decoded data switched on
topic: "ruuvi/+/{device}"
exclude: ["#/gw_status"]
time: {field: ts}
skip: [gw_mac, gwts, cnt, id, coords, data, dataFormat, "aoa_*", ble_phy, ble_chan]
repeats: {within: 3s, ignore: [gw_mac, gwts, rssi, cnt, coords, "aoa*", "ble_*"]}
# Meters: movementCounter
