# InfluxDB line protocol with a device tag
topic: "lp/#"
format: line
labels: [{name: device, path: "device|_series"}]  # a line without the tag goes by its measurement and tags
origin: {of: series, path: _series}
