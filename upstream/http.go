package upstream

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"

	"weir/internal/tlsfiles"
)

// longestReply is how much of a response is read: enough for InfluxDB 3 to list every line of a batch.
const longestReply = 8 << 20

// HTTP says how to reach a web server and log in to it.
type HTTP struct {
	URL                string
	Username, Password string
	Token              string // in place of those two
	Headers            []Header
	TLS                tlsfiles.Spec
}

// A Header is sent with each request. Its value is taken to be secret.
type Header struct{ Name, Value string }

func (h HTTP) secrets() []string {
	secrets := []string{h.Password, h.Token}
	if h.Password != "" {
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(h.Username+":"+h.Password)))
	}
	for _, header := range h.Headers {
		secrets = append(secrets, header.Value)
	}
	return secrets
}

// An endpoint takes batches by HTTP POST.
type endpoint struct {
	url      *url.URL
	header   http.Header
	client   http.Client
	compress bool
	// judge returns nil if the reply means that the batch was stored.
	judge func(reply) error
}

type reply struct {
	host   string // all of the URL that is safe to show
	status int
	header http.Header
	body   string
	// The request went on a connection that had carried an earlier one; the server has ended the connection in good order.
	reused, closed bool
}

func (h HTTP) endpoint(contentType, tokenScheme string) (*endpoint, error) {
	address, err := url.Parse(h.URL)
	if err != nil {
		return nil, errors.New("the url is malformed; write it as http://host:port")
	}
	tlsConfig, err := h.TLS.Config()
	if err != nil {
		return nil, err
	}
	request := http.Request{Header: http.Header{"Content-Type": {contentType}, "User-Agent": {"weir"}}}
	if h.Token != "" {
		request.Header.Set("Authorization", tokenScheme+" "+h.Token)
	} else if h.Username != "" {
		request.SetBasicAuth(h.Username, h.Password)
	}
	for _, header := range h.Headers {
		request.Header.Set(header.Name, header.Value)
	}
	return &endpoint{url: address, header: request.Header, client: http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, DisableCompression: true,
			IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: 64 << 10,
		},
		// A redirect would carry the data and the credentials somewhere that the config does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (e *endpoint) Write(ctx context.Context, batch []byte) error {
	r, err := e.request(ctx, http.MethodPost, batch)
	if err != nil {
		return err
	}
	return e.judge(r)
}

func (e *endpoint) request(ctx context.Context, method string, batch []byte) (reply, error) {
	return e.exchange(ctx, method, e.url, e.pack(batch))
}

// pack returns a batch as a request's body. The transport may go on reading one after an early reply, so it is a copy.
func (e *endpoint) pack(batch []byte) []byte {
	if !e.compress {
		return bytes.Clone(batch)
	}
	// The stateless level keeps no megabyte of tables between batches. Writes to memory cannot fail.
	var body bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&body, gzip.StatelessCompression)
	_, _ = zip.Write(batch)
	_ = zip.Close()
	return body.Bytes()
}

func (e *endpoint) exchange(ctx context.Context, method string, address *url.URL, body []byte) (reply, error) {
	var reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused.Store(c.Reused) }})
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, e.withoutURL(err)
	}
	request.Header = e.header.Clone()
	if e.compress && body != nil {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := e.client.Do(request)
	if err != nil {
		return reply{}, e.withoutURL(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // the status stands even if its explanation is cut
	return reply{e.url.Host, response.StatusCode, response.Header, string(bytes.TrimSpace(text)), reused.Load(), response.Close}, nil
}

func (e *endpoint) withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("%s: %w", e.url.Host, err)
}

// failure explains a reply that is not success. badData says that it blames the results.
func (r reply) failure(badData bool) *Failure {
	cause, fix := Misconfigured, "check url, and the names in the config"
	switch s := r.status; {
	case badData:
		cause, fix = BadData, likelyFix(r.start())
	case s == http.StatusRequestEntityTooLarge:
		cause, fix = TooLarge, "raise the limit on a request's size there, or in any proxy on the way"
	case s >= 500, s == http.StatusTooManyRequests, s == http.StatusRequestTimeout:
		cause, fix = Unavailable, ""
	case s == http.StatusUnauthorized, s == http.StatusForbidden:
		fix = "check the credentials, and that they may write"
	case s/100 == 3:
		fix, r.body = "weir follows no redirect; set url to the final address", ""
	case s/100 == 2:
		fix = "that is not a database's answer to a write; check url, and any proxy or login page on the way"
	}
	text := fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status))
	if fix != "" {
		text += " (" + fix + ")"
	}
	if r.body != "" {
		text += ": " + r.start()
	}
	return &Failure{Cause: cause, RetryAfter: r.retryAfter(), Err: errors.New(text)}
}

func (r reply) retryAfter() time.Duration {
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The gateway's clock may be wrong, so a date is measured from the server's.
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return until.Sub(now)
}

// start is as much of the body as says what kind of answer it is.
func (r reply) start() string { return r.body[:min(len(r.body), 16<<10)] }

func (r reply) mentions(phrases ...string) bool { return mentions(r.start(), phrases...) }

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
