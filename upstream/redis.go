package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gomodule/redigo/redis"

	"weir/configs"
	"weir/results"
	"weir/stream"
)

// keepLatest stores a result unless a later one is there. A stored result from the future came
// from a wrong clock, and gives way to any live one: else it would stand for ever.
//
// KEYS: the hash; the ranking and its window, for a result with a rank.
// ARGV: order, start in seconds, JSON; rank and member.
const keepLatest = `
local order, start, json = ARGV[1], ARGV[2], ARGV[3]
local function outdates(key, order)
  local held = redis.call('HMGET', key, 'order', 'start')
  return not held[1] or order >= held[1] or
    tonumber(held[2]) > redis.call('TIME')[1] + 60 and not json:find('"pane":"late"', 1, true), held[1]
end
if outdates(KEYS[1], order) then
  redis.call('HSET', KEYS[1], 'order', order, 'start', start, 'json', json)
end
if #KEYS == 3 then
  local window, rank = order:sub(1, 40), ARGV[4]
  local newer, held = outdates(KEYS[3], window)
  if newer then
    if held ~= window then redis.call('DEL', KEYS[2]) end
    redis.call('HSET', KEYS[3], 'order', window, 'start', start)
    redis.call('ZREMRANGEBYSCORE', KEYS[2], rank, rank)
    redis.call('ZADD', KEYS[2], rank, ARGV[5])
  end
end`

// rankField is what a pipeline with top adds to each result.
const rankField = "rank"

// A cache keeps the latest result of each key, and the latest ranking of each pipeline, in Redis.
type cache struct {
	url     string
	prefix  string
	options []redis.DialOption
	script  *redis.Script
	conn    redis.Conn // nil until needed, and after any failure
}

func openRedis(u configs.Upstream) (*receiver, error) {
	tlsConfig, err := u.TLS.Config()
	if err != nil {
		return nil, err
	}
	c := &cache{url: u.URL, prefix: u.Prefix, script: redis.NewScript(-1, keepLatest), options: []redis.DialOption{
		redis.DialUsername(u.Username), redis.DialPassword(string(u.Password)), redis.DialTLSConfig(tlsConfig),
	}}
	probe := func(ctx context.Context) error { return c.Write(ctx, nil) }
	return &receiver{Sink: c, encode: c.encode, readable: readableParts, probe: probe, close: c.close}, nil
}

// encode makes a record of the parts pipeline, key, order, start, rank and JSON.
func (c *cache) encode(b []byte, r *stream.Result) ([]byte, error) {
	if r.Pane == stream.TooLate || r.Superseded {
		return b, nil
	}
	escaping := results.Escaping{Controls: true, Also: ":"}
	b, from := beginPart(b)
	b, from = beginPart(endPart(escaping.Append(b, r.Pipeline), from))
	if len(r.Key) > 0 {
		b = appendKey(append(b, ':'), r.Key, ':', escaping)
	}
	b, from = beginPart(endPart(b, from))
	b, from = beginPart(endPart(appendOrder(b, r), from))
	b, from = beginPart(endPart(strconv.AppendInt(b, r.Start/1e9, 10), from))
	if i := slices.IndexFunc(r.Fields, func(f stream.Field) bool { return f.Name == rankField }); i >= 0 && r.Shape == stream.Bounded {
		b = strconv.AppendInt(b, r.Fields[i].Value.Integer(), 10)
	}
	b, from = beginPart(endPart(b, from))
	return endPart(results.AppendJSON(b, r), from), nil
}

// appendOrder appends digits that sort as results supersede each other: by end, then by length,
// so that a merged session follows its parts, and then by point and revision. The first 40 name the window.
func appendOrder(b []byte, r *stream.Result) []byte {
	end := r.Start
	if r.Shape == stream.Bounded {
		end = r.End
	}
	return fmt.Appendf(b, "%020d%020d%020d%010d", uint64(end)^1<<63, end-r.Start, r.N(), r.Revision)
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
	for len(batch) > 0 {
		var parts [6][]byte
		for i := range parts {
			parts[i], batch = nextPart(batch)
		}
		pipeline, key, order, start, rank, json := string(parts[0]), string(parts[1]), parts[2], parts[3], parts[4], parts[5]
		latest := c.prefix + ":latest:" + pipeline + key
		args := redis.Args{1, latest, order, start, json}
		if len(rank) > 0 {
			args = redis.Args{3, latest, c.prefix + ":top:" + pipeline, c.prefix + ":top-window:" + pipeline, order, start, json, rank, strings.TrimPrefix(key, ":")}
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
