# Victron Venus OS; it publishes only while something sends it keep-alives
topic: "N/{portal}/{service}/{instance}/{field...}"
exclude: ["#/settings/+/Settings/#", "#/Mgmt/#"]
values: value
skip: ["*Serial", "*SerialNumber", "*ProductId", "*Name", "*Version", "*DeviceInstance"]
# Meters: *Energy_Forward *Energy_Reverse Yield_User Yield_System History_ChargedEnergy History_DischargedEnergy Energy_*To* Aggregate Count
