package configs

// keyNotes is what an editor shows for each key, as "<type>.<key> <note>".
const keyNotes = `
*.username The user to log in as.
*.password The password. Prefer password_file, or a variable such as ${PASSWORD}.
*.password_file A file that holds the password, or the name of a systemd credential.
*.token The token. Prefer token_file, or a variable such as ${TOKEN}.
*.token_file A file that holds the token, or the name of a systemd credential.
*.tls A private CA and a client certificate.
*.brokers Kafka brokers, each as host:port.
*.mechanism The SASL mechanism for Kafka.
*.delta Compares a field with a reference value.
Config.state_dir Where the journal and the database live. Default: $STATE_DIRECTORY, or else /var/lib/weir.
Config.state_ttl A key unheard of for this long is emitted and forgotten. Default: 7d.
Config.memory_limit Memory for window state. Keys beyond it live on disk. Default: 64MiB.
Config.mqtt The broker to subscribe to.
Config.kafka A cluster to read from, in place of an MQTT broker.
Config.status The status page, metrics and health.
Config.checkpoint How often the journal is folded into the database.
Config.outbox Results that wait for an upstream.
Config.limits What one message or one site may cost.
Config.tags Tags for every point. host is added, unless one is named host or the list is [].
Config.upstreams Where results go. Default: standard output.
Config.pipelines Each turns the readings of some topics into windows.
MQTT.url tcp://, mqtts://, ws:// or wss://. Default: tcp://127.0.0.1:1883.
MQTT.client_id The session's name at the broker. Default: one made at first start, and kept with the state.
MQTT.keep_alive How long the link may be silent before a ping. Default: 30s.
MQTT.at_least_once Switches off the recognition of redelivered messages.
Kafka.topics The Kafka topics to read.
TLS.ca_file PEM certificates to trust, in place of the system's.
TLS.cert_file The client's PEM certificate.
TLS.key_file The client's unencrypted PEM key.
TLS.server_name The name on the server's certificate, if it is not the URL's host.
Status.listen An address and a port, or off. Any but a loopback address needs a token. Default: 127.0.0.1:9476.
Status.report_every How often to send weir's own figures upstream. Default: never.
Checkpoint.interval The usual time between checkpoints. Default: 5m.
Checkpoint.min_pause The least time between checkpoints. Default: 1s.
Outbox.max_size Past this, the oldest results are dropped and counted. Default: 256MiB.
Limits.message_size The largest payload. Default: 1MiB.
Limits.nesting The deepest nesting in a payload. Default: 32.
Limits.fields The most fields for each key. Default: 2000.
Limits.keys The most keys for each pipeline. Default: 2000000.
Limits.raw_readings The most readings kept in a window for an evictor or a median. Default: 100000.
Tag.name The tag's name.
Tag.value The tag's value.
Upstream.name What pipelines and the status page call it.
Upstream.type The kind of receiver.
Upstream.url The receiver's address.
Upstream.database The database, for InfluxDB 1.x and 3.x.
Upstream.retention_policy The retention policy, for InfluxDB 1.x.
Upstream.org The organisation, for InfluxDB 2.x.
Upstream.bucket The bucket, for InfluxDB 2.x.
Upstream.timeout How long one batch may take.
Upstream.format How each result is written.
Upstream.topic A topic template for MQTT, or a topic's name for Kafka.
Upstream.late_topic The Kafka topic for readings that came too late.
Upstream.client_id The client's name at the MQTT broker.
Upstream.retain Publishes results as retained messages.
Upstream.separate_broker Says that nothing sent there comes back to this agent.
Upstream.prefix The start of every Redis key.
Upstream.headers Sent with each request to a webhook.
Header.name The header's name.
Header.value The header's value, which is never printed.
Pipeline.name The pipeline's name, and by default its measurement.
Pipeline.from An earlier pipeline, whose windows are merged into longer ones.
Pipeline.sql A Flink SQL query, in place of the keys that it implies.
Pipeline.fields The fields to aggregate. Default: every numeric field.
Pipeline.filter An expression. Only readings for which it is true count.
Pipeline.dedup Drops a device's repeated readings.
Pipeline.window Which readings belong together.
Pipeline.watermark How long a window waits for stragglers, and through silence.
Pipeline.allowed_lateness Flink's allowed lateness. Default: no reading is too late.
Pipeline.hold How long a silent sensor's last value stands.
Pipeline.trigger Fires a window before its end. Several keys mean any of them.
Pipeline.evictor Removes readings from a window before each firing.
Pipeline.aggregates Each gives the field <field>_<aggregate>. Default: mean, min, max and count.
Pipeline.weight The field that weighted_mean weighs by.
Pipeline.having An expression over a result's fields. Only results for which it is true are sent.
Pipeline.top Ranks the keys of each window.
Pipeline.output Fits results to an existing schema.
Pipeline.upstreams The names of the upstreams to send to. Default: all.
Source.topic_label Names a label that holds the whole topic, like the tag topic that Telegraf writes.
Source.topic A pattern with {label}, + and #. Put quotes around it.
Source.exclude Patterns of topics to leave out.
Source.preset A known device family, whose keys lie beneath the pipeline's own.
Source.format The payload's format. Default: json, which includes a bare number.
Source.time Where a reading's time is. Default: the time of arrival.
Source.key Labels and payload paths that tell windows apart. [] is one window for everything. Default: every label.
Source.records The path to a message's records.
Source.labels Labels taken from the payload.
Source.values The path to a record's values.
Source.skip Names that are not measurements. * is any text.
Source.quality Skips records that are not of good quality.
Source.samples Makes each array a series of evenly spaced readings.
Source.csv The columns and separator of CSV payloads.
Source.also Further topics of the same devices, each with its own shape.
Time.field The path to the time.
Time.nanos The path to nanoseconds that are added to it.
Time.unit The unit of an epoch time. Default: told by its magnitude.
Time.layout How a date is written, such as "%d.%m.%Y %H:%M:%S".
Time.zone The zone of times that name none. Default: the gateway's.
Label.name The label's name.
Label.path The path to its value. Default: its name.
Label.split Cuts the value at this text.
Label.first The first part to keep, counted from 1.
Label.last The last part to keep. Default: the end.
Label.optional Accepts a record that lacks it.
Quality.path The path to a record's quality.
Quality.good The values that are good.
Quality.below Numbers below this are good.
Samples.interval The time between samples.
Samples.interval_from The path to the time between samples.
Samples.rate Samples a second.
Samples.rate_from The path to the samples a second.
Samples.unit The unit of the value at interval_from.
Samples.time_of The sample that the record's time belongs to. Default: first.
CSV.columns The names of the columns. Default: each message starts with a header.
CSV.separator One character. Default: a comma.
Field.hidden Keeps the field for having, when and top, and out of the results.
Field.name The field's name.
Field.path Where it is in the payload. Default: its name.
Field.expr An expression that derives it from other fields.
Field.valid Values outside this range do not count.
Field.ignore Values that do not count, such as the 85 of a resetting probe.
Field.aggregates This field's aggregates. Default: the pipeline's.
Range.min The least valid value.
Range.max The greatest valid value.
Dedup.sequence The field that numbers a device's readings. Default: their time tells repeats.
Dedup.keep How many readings to remember for each device.
Window.type The kind of window. none forwards each reading as it is.
Window.size A length of time, or for a count window a number of readings.
Window.slide How far apart windows start, or how much a cumulate window grows.
Window.offset Shifts the windows from the epoch.
Window.zone Makes days, weeks and months follow this zone's calendar.
Window.gap The silence that ends a session.
Window.gap_from The field that holds the gap, in seconds.
Window.target The number of readings wanted in an adaptive window.
Window.min_size The smallest adaptive window.
Window.max_size The largest adaptive window.
Watermark.out_of_orderness How long to wait for stragglers. Default: 5s.
Watermark.scope Whose clock closes a window. Default: device.
Watermark.idle_timeout The silence after which an open window is previewed. Default: 30s.
Trigger.count Fires at this many readings.
Trigger.every Fires at each multiple of this, in event time.
Trigger.timeout Fires this long after the first unreported reading arrived.
Trigger.when Fires when this expression over the aggregates so far is true.
Trigger.any Fires when any of these does.
Trigger.all Fires when all of these have.
Trigger.purge Empties the window after each firing.
Delta.field The field to compare.
Delta.threshold The difference that matters.
Evictor.count Keeps the last readings to arrive, this many.
Evictor.age Keeps readings younger than this.
Top.n How many keys to keep.
Top.by The result field to rank by, such as power_mean.
Top.ascending Keeps the least, not the greatest.
Output.zero_counts Gives the count 0 for a field with no value in a window, as SQL does.
Output.measurement Default: the pipeline's name.
Output.field_name A template over {field} and {aggregate}. Default: "{field}_{aggregate}".
Output.timestamp The end of the window that stamps the point. Default: start.
Output.counts The type of count fields. Default: integer.
Output.rename Other names for single result fields.
Rename.from The result field, as <field>_<aggregate>.
Rename.to Its new name.
`
