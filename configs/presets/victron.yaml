# Victron Venus OS; it publishes only while something sends it keep-alives
topic: "N/{portal}/{service}/{instance}/{field...}"
exclude: ["#/settings/+/Settings/#", "#/Mgmt/#"]
values: value
skip: ["*Serial", "*SerialNumber", "*ProductId", "*Name", "*Version", "*DeviceInstance"]
