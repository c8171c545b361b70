// The JSON API's answers. Only type checkers read this file.

/**
 * @typedef {{error?: string, failing_seconds?: number}} Fault
 * @typedef {Fault & {address: string, connected: boolean, last_message?: string}} Broker
 * @typedef {{received: number, decoded: number, ignored: number, refused: number}} Messages
 * @typedef {{received: number, counted: number, filtered: number, duplicates: number, too_late: number, refused: number}} Readings
 * @typedef {{produced: number, delivered: number, waiting: number, set_aside: number, dropped: number}} Results
 * @typedef {{name: string, reason: string, count: number}} Skip
 * @typedef {{name: string, severity: string, raised: number, listed: {key: string, since: string, message: string}[]}} Alarm
 * @typedef {{name: string, alarms?: Alarm[], topics: string[], from?: string, window: string, upstreams: string[], readings: Readings,
 *   skipped_fields: Skip[], firings: Record<string, number>, keys: number, open_windows: number}} Pipeline
 * @typedef {Fault & {name: string, type: string, address: string, state: string, results: Results, oldest_waiting_seconds: number,
 *   kept: number, last_delivery?: string}} Upstream
 * @typedef {{count: number, seconds: number, bytes: number}} Writes
 * @typedef {Fault & {commits: Writes, checkpoints: Writes, recent_checkpoints: {time: string, seconds: number, bytes: number}[],
 *   journal_bytes: number, database_bytes: number, written_bytes: number}} Disk
 * @typedef {{time: string, pipeline: string, topic: string, payload: string, reason: string}} Refusal
 * @typedef {{part: string, name?: string, cause: string, remedy: string}} Finding
 * @typedef {{version: string, time: string, uptime_seconds: number, broker: Broker, messages: Messages, pipelines: Pipeline[],
 *   disk: Disk, outbox: {bytes: number, max_bytes: number}, upstreams: Upstream[], refusals: Refusal[],
 *   unmatched_topics: string[], findings: Finding[], problems: string[], advice: string[]}} Snapshot
 *
 * @typedef {{pipeline: string, id?: string, name: string}} DeviceRef
 * @typedef {DeviceRef & {states: string[], pipelines?: string[], time_fault?: string,
 *   clock_put_back?: boolean, silent_seconds: number, interval_seconds?: number, has_clock: boolean,
 *   clock_offset_seconds: number, watermark?: string, readings: number, stragglers: number, backlog: number,
 *   too_late: number, duplicates: number, counter_resets: number, counter_dips: number, counter_spikes: number}} Device
 * @typedef {{total: number, silent: number, late: number, skewed: number, untimed: number, found: number, devices: Device[],
 *   advice: string[], refusals: Refusal[]}} DeviceList
 * @typedef {{start: string, end?: string, readings: number, supplement?: boolean}} OpenWindow
 * @typedef {Device & {open_windows: OpenWindow[], more_open_windows: boolean, advice: string[]}} DeviceDetail
 * @typedef {{name: string, devices: DeviceDetail[], refusals: Refusal[], advice: string[]}} DeviceReport
 *
 * @typedef {{time: string, value: number, pane: string}} Sample
 * @typedef {{name: string, severity: string, from: string, to?: string}} Episode
 * @typedef {{span: string, field: string, fields: string[], to: string, points: Sample[], episodes: Episode[], results: number,
 *   thinned_seconds: number, ends_early: boolean, first_ahead?: string, recent_only: boolean, gathered: boolean}} Plot
 */
export {};
