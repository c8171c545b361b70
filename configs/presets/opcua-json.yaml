# OPC UA PubSub data set messages in JSON
topic: "opcua/json/data/#"
records: "Messages.Payload.{field}|Payload.{field}"
labels: [{name: device, path: "DataSetWriterName|PublisherId + DataSetWriterId|DataSetWriterId"}]
time: {field: "SourceTimestamp|ServerTimestamp|Timestamp"}
values: "Value.Body|Value|Body|."
quality: {path: "StatusCode.Code|StatusCode.Symbol|StatusCode|Status.Code|Status", good: ["Good*"], below: 1073741824}
skip: ["*_ServerTimestamp", "*_SourcePicoseconds", "*_ServerPicoseconds", "*_UaType"]
origin: {of: device, path: "PublisherId + WriterGroupName|PublisherId"}
dedup: {unchanged: true}
