# Kepware IoT Gateway, standard template
topic: "iotgateway/#"
records: values
labels:  # an id is Channel.Device.Tag, with any tag groups before the tag
  - {name: device, path: id, split: ".", first: 1, last: 2}
  - {name: field, path: id, split: ".", first: 3, optional: true}
time: {field: "t|timestamp"}
values: v
quality: {path: q, good: ["true", "1"]}
origin: {of: series}  # two servers may both have Channel1.Device1
