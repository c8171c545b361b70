package upstream

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"weir/results"
)

// A Webhook is sent each batch as one POST of lines, or with a Body, a POST for each event of an alarm.
type Webhook struct {
	HTTP
	Format Format
	Body   string
}

func (d Webhook) open() (*receiver, error) {
	contentType := "application/x-ndjson"
	if d.Format == Line {
		contentType = lineProtocol
	}
	encode, err := results.Lines(string(cmp.Or(d.Format, JSON)))
	if err != nil {
		return nil, err
	}
	if d.Body != "" {
		body := ParseBody(d.Body)
		contentType, encode = body.contentType(), body.encode
	}
	e, err := d.endpoint(contentType, "Bearer")
	if err != nil {
		return nil, err
	}
	e.judge = judgeWebhook
	var sink Sink = e
	if d.Body != "" {
		sink = oneByOne{e}
	}

	// Even an empty POST might set something off. A hook need not know HEAD, so few answers are failures.
	probe := func(ctx context.Context) error {
		r, err := e.request(ctx, http.MethodHead, nil)
		refused := r.status == http.StatusUnauthorized || r.status == http.StatusForbidden
		redirected := r.status/100 == 3
		if refused || redirected {
			return r.failure(false)
		}
		return err
	}
	secrets := append(d.secrets(), secretsInURL(e.url)...)
	return &receiver{Sink: sink, encode: encode, secrets: secrets, probe: probe, close: e.client.CloseIdleConnections}, nil
}

// secretsInURL returns a URL's path and query, whole and in pieces: they are often a webhook's only credential.
func secretsInURL(address *url.URL) (secrets []string) {
	const shortestPiece = 8 // shorter ones are ordinary words
	if len(address.RequestURI()) > 1 {
		secrets = append(secrets, address.RequestURI())
	}
	if len(address.Path) > 1 {
		secrets = append(secrets, address.Path, address.EscapedPath())
	}
	for piece := range strings.FieldsFuncSeq(address.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(piece) >= shortestPiece {
			secrets = append(secrets, piece)
		}
	}
	return secrets
}

func judgeWebhook(r reply) error {
	if r.status/100 == 2 && !r.mentions("<html", "<!doctype html") { // a page is a login screen or a captive portal
		return nil
	}
	// A 400 may be about the request as a whole, and then setting aside would drain the outbox.
	return r.failure(r.status == http.StatusUnprocessableEntity)
}
