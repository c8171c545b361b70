# weir's config. The manual is in /usr/share/doc/weir/docs.
#   weir init                 listens to the broker, and prints a config for what it hears
#   weir check --connect      tries this file against the broker and the upstreams
#   systemctl reload weir     applies it, or refuses it and keeps the old one running

mqtt:
  url: "tcp://127.0.0.1:1883"
  # username: weir
  # password_file: mqtt_password    # /etc/weir/mqtt_password, which may be root's alone

upstreams:
  - name: db
    type: influxdb
    url: "http://127.0.0.1:8086"
    database: sensors               # for InfluxDB 2: org, bucket and `token_file: upstream_token`

pipelines:
  - name: env                       # the measurement
    topic: "sensors/{device}/env"   # carrying JSON such as {"temperature": 21.5}
    # time: {field: ts}             # without it, a reading's time is its arrival
    window: {type: tumbling, size: 1m}
    aggregates: [mean, min, max, count]
