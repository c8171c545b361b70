package upstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gomodule/redigo/redis"

	"weir/internal/tlsfiles"
	"weir/results"
	"weir/stream"
)

// Redis is a server that keeps the latest results.
type Redis struct {
	URL                string
	Username, Password string
	TLS                tlsfiles.Spec
	Prefix             string // the start of every key
}

// keepLatest stores a result unless a later one is there. A stored result from the future came
// from a wrong clock, and gives way to any live one: else it would stand for ever.
//
// KEYS: the hash; the ranking and its window, for a result with a rank.
// ARGV: order, start in seconds, pane, JSON; rank and member.
const keepLatest = `
local order, start, pane, json = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local function outdates(key, order)
  local held = redis.call('HMGET', key, 'order', 'start')
  return not held[1] or order >= held[1] or
    tonumber(held[2]) > redis.call('TIME')[1] + 60 and pane ~= 'late', held[1]
end
if outdates(KEYS[1], order) then
  redis.call('HSET', KEYS[1], 'order', order, 'start', start, 'json', json)
end
if #KEYS == 3 then
  local window, rank = order:sub(1, 40), ARGV[5]
  local newer, held = outdates(KEYS[3], window)
  if newer then
    if held ~= window then redis.call('DEL', KEYS[2]) end
    redis.call('HSET', KEYS[3], 'order', window, 'start', start)
    redis.call('ZREMRANGEBYSCORE', KEYS[2], rank, rank)
    redis.call('ZADD', KEYS[2], rank, ARGV[6])
  end
end`

// A cache keeps the latest result of each key, and the latest ranking of each pipeline, in Redis.
type cache struct {
	url     string
	prefix  string
	options []redis.DialOption
	script  *redis.Script
	conn    redis.Conn // nil until needed, and after any failure
}

func (d Redis) open() (*receiver, error) {
	tlsConfig, err := d.TLS.Config()
	if err != nil {
		return nil, err
	}
	c := &cache{url: d.URL, prefix: d.Prefix, script: redis.NewScript(-1, keepLatest), options: []redis.DialOption{
		redis.DialUsername(d.Username), redis.DialPassword(d.Password), redis.DialTLSConfig(tlsConfig),
	}}
	probe := func(ctx context.Context) error { return c.Write(ctx, nil) }
	return &receiver{Sink: c, encode: c.encode, secrets: []string{d.Password}, probe: probe, close: c.close}, nil
}

// encode makes a record of the parts kind, pipeline, key, order, start, pane, rank and JSON.
func (c *cache) encode(b []byte, r *stream.Result) ([]byte, error) {
	if r.Pane == stream.TooLate || r.Superseded || r.Event != nil && r.Event.Late {
		return b, nil
	}
	escaping := results.Escaping{Controls: true, Also: ":"}
	kind := ":latest:"
	if r.Event != nil {
		kind = ":alarm:"
	}
	b = endPart(append(b, kind...), len(b))
	b = endPart(escaping.Append(b, r.Pipeline), len(b))
	from := len(b)
	if len(r.Key) > 0 {
		b = appendKey(append(b, ':'), r.Key, ':', escaping)
	}
	if r.Event != nil {
		b = escaping.Append(append(b, ':'), r.Event.Alarm)
	}
	b = endPart(b, from)
	b = endPart(appendOrder(b, r), len(b))
	b = endPart(strconv.AppendInt(b, int64(r.Start)/1e9, 10), len(b))
	b = endPart(append(b, r.Pane.String()...), len(b))
	b = endPart(appendRank(b, r), len(b))
	return endPart(results.AppendJSON(b, r), len(b)), nil
}

// appendRank appends nothing if r has no rank.
func appendRank(b []byte, r *stream.Result) []byte {
	if rank, ranked := rankOf(r); ranked {
		return strconv.AppendInt(b, rank, 10)
	}
	return b
}

// appendOrder appends digits that sort as results supersede each other: by end, then by length,
// so that a merged session follows its parts, and then by point and revision. The first 40 name the window.
func appendOrder(b []byte, r *stream.Result) []byte {
	end := r.Start
	if r.Shape == stream.Bounded {
		end = r.End
	}
	return fmt.Appendf(b, "%020d%020d%020d%010d", uint64(end)^1<<63, int64(end-r.Start), r.N(), r.Revision)
}

func (c *cache) Write(ctx context.Context, batch []byte) error {
	reused := c.conn != nil
	err := c.write(ctx, batch)
	if err == nil {
		return nil
	}
	c.close()
	refusal, answered := errors.AsType[redis.Error](err)
	if !answered && reused && ctx.Err() == nil {
		return c.Write(ctx, batch) // servers drop idle connections
	}
	switch code, _, _ := strings.Cut(string(refusal), " "); code {
	case "WRONGTYPE":
		return &Failure{Cause: BadData, Err: fmt.Errorf("%w; delete the key, or set another prefix", err)}
	case "NOAUTH", "WRONGPASS", "NOPERM", "ERR", "MOVED", "CROSSSLOT":
		return &Failure{Cause: Misconfigured, Err: fmt.Errorf("%w; check url and the credentials, and that this is one server that allows scripts", err)}
	}
	return err
}

func (c *cache) write(ctx context.Context, batch []byte) error {
	if c.conn == nil {
		conn, err := redis.DialURLContext(ctx, c.url, c.options...)
		if err != nil {
			return err
		}
		c.conn = conn
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := c.script.Load(conn); err != nil {
		return err
	}
	if len(batch) == 0 {
		return nil
	}
	for parts := partsOf(batch); parts.More(); {
		kind, pipeline, key := string(parts.Blob(nil)), string(parts.Blob(nil)), string(parts.Blob(nil))
		order, start, pane := parts.Blob(nil), parts.Blob(nil), parts.Blob(nil)
		rank, json := parts.Blob(nil), parts.Blob(nil)
		latest := c.prefix + kind + pipeline + key
		args := redis.Args{1, latest, order, start, pane, json}
		if len(rank) > 0 {
			args = redis.Args{3, latest, c.prefix + ":top:" + pipeline, c.prefix + ":top-window:" + pipeline, order, start, pane, json, rank, strings.TrimPrefix(key, ":")}
		}
		if err := c.script.SendHash(conn, args...); err != nil {
			return err
		}
	}
	replies, err := redis.Values(conn.Do(""))
	for _, reply := range replies {
		if refusal, is := reply.(redis.Error); is {
			return refusal
		}
	}
	return err
}

func (c *cache) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}
