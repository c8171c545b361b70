# OpenMQTTGateway Bluetooth sensors
topic: "home/+/BTtoMQTT/{device}"
skip: [id, name, brand, "model*", type, "mac*", adv_type, "manufacturerdata", "servicedata*", uuid, mfid, major, minor,
  cidc, acts, cont, track, prmac, encr, unixtime, UTCtime]
