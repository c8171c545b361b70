package payload

import "weir/payload/number"

// quality tells a record that was measured from one that stands in for a failed measurement.
type quality struct {
	path  path
	good  []string // globs, in lower case
	below *float64
	text  []byte
}

func newQuality(settings *Quality) *quality {
	if settings == nil {
		return nil
	}
	q := &quality{path: parsePath(settings.Path), below: settings.Below}
	for _, glob := range settings.Good {
		q.good = append(q.good, string(number.ToLower([]byte(glob))))
	}
	return q
}

func (q *quality) isGood(record *scope) bool {
	node := record.take(q.path)
	if node == nil {
		return true
	}
	q.text = number.ToLower(node.AppendScalar(q.text[:0]))
	code, isCode := number.Parse(q.text, '.')
	isLowCode := isCode && q.below != nil && 0 <= code && code < *q.below
	return isLowCode || matchesAny(q.good, q.text)
}
