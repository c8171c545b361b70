# Azure OPC Publisher in samples mode
topic: "devices/{device}/messages/events/#"
labels: [{name: field, path: "DisplayName|NodeId"}]
time: {field: "Value.SourceTimestamp|Value.ServerTimestamp|Timestamp"}
values: "Value.Value.Body|Value.Value"
quality: {path: "Value.StatusCode.Code|Value.StatusCode.Symbol|Value.StatusCode|Status", good: ["Good*"], below: 1073741824}
origin: {of: field, path: "EndpointUrl + NodeId|NodeId"}  # display names need not be unique
dedup: {unchanged: true}
