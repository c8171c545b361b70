//go:build !full

package configs

const withKafka = false
