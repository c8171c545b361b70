package upstream

import (
	"cmp"
	"context"
	"net/http"

	"weir/configs"
	"weir/results"
)

func openWebhook(u configs.Upstream) (*receiver, error) {
	contentType := "application/x-ndjson"
	if u.Format == "line" {
		contentType = lineProtocol
	}
	encode, err := results.Lines(cmp.Or(u.Format, "json"))
	if err != nil {
		return nil, err
	}
	e, err := newEndpoint(u, contentType, "Bearer")
	if err != nil {
		return nil, err
	}
	e.judge = judgeWebhook

	// Even an empty POST might set something off. A hook need not know HEAD, so few answers are failures.
	probe := func(ctx context.Context) error {
		r, err := e.request(ctx, http.MethodHead, nil)
		if err == nil && (r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status/100 == 3) {
			return r.failure(false)
		}
		return err
	}
	return &receiver{Sink: e, encode: encode, probe: probe, close: e.client.CloseIdleConnections}, nil
}

func judgeWebhook(r reply) error {
	if r.status/100 == 2 && !r.mentions("<html", "<!doctype html") { // a page is a login screen or a captive portal
		return nil
	}
	// A 400 may be about the request as a whole, and then setting aside would drain the outbox.
	return r.failure(r.status == http.StatusUnprocessableEntity)
}
