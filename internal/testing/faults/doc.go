// Package faults puts the built binary, with a real broker and a real InfluxDB, through kills,
// outages, wrong clocks, a full disk and damaged state. Each row must lose no reading and count none twice.
// Every other type of upstream goes through kills and an outage too.
//
// It takes minutes, so its tests have the build tag faults, and `make faults` runs them.
package faults
