topic: "tele/{device}/SENSOR"
time: {field: Time}
