package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/mqtt"
)

// examineBroker starts to find out which guarantee holds. The function that it returns waits for that, and prints it.
func examineBroker(ctx context.Context, cfg *configs.Config, wait time.Duration) (report func(io.Writer)) {
	if cfg.Kafka != nil {
		return func(io.Writer) {}
	}
	found := make(chan mqtt.Finding, 1)
	go func() {
		defer close(found)
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		if finding, err := mqtt.Examine(ctx, cfg.MQTT.Spec(), agent.Filters(cfg)); err == nil { // showMessages reports a failure
			found <- finding
		}
	}()
	return func(out io.Writer) {
		for finding := range found {
			fmt.Fprintf(out, "on this broker, in MQTT %s, %s\n", finding.Protocol, finding.Guarantee.Explain())
			for _, advice := range finding.Advice {
				fmt.Fprintln(out, advice)
			}
		}
	}
}
