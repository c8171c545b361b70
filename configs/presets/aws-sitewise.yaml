# AWS IoT SiteWise property notifications
topic: "$aws/sitewise/asset-models/+/assets/{device}/properties/{field}"
records: payload.values
labels: [{name: device, path: payload.assetId}, {name: field, path: payload.propertyId}]
time: {field: timestamp.timeInSeconds, nanos: timestamp.offsetInNanos, unit: s}
values: "value.doubleValue|value.integerValue|value.booleanValue|value.stringValue"
quality: {path: quality, good: [GOOD]}
