# SenML packs, in JSON or CBOR
topic: "senml/#"
format: senml
