// Package flinkcheck runs the same jobs in weir and in Apache Flink, and compares their rows.
// It has only tests, which need Java and Flink: run make flink-check.
package flinkcheck
