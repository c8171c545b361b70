package payload

// rowBuffers serve the formats that are rewritten as JSON, a row at a time, so that
// labels, times, quality and field paths mean the same in all of them.
type rowBuffers struct {
	json   []byte
	lines  *lineReader
	cells  []span
	header []span
	text   []byte // what cells and header point into
}

func appendQuoted[Text string | []byte](b []byte, text Text) []byte {
	return append(appendEscaped(append(b, '"'), text), '"')
}

// appendEscaped escapes only what the parser needs escaped, so any bytes pass through unchanged.
func appendEscaped[Text string | []byte](b []byte, text Text) []byte {
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\\' {
			b = append(b, '\\')
		}
		b = append(b, text[i])
	}
	return b
}

// appendKey starts a member of the object that b ends in.
func appendKey[Text string | []byte](b []byte, key Text) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(appendQuoted(b, key), ':')
}

// readRow reads the record in d.rows.json, which may be the only one of its message.
func (d *Decoder) readRow(only bool) {
	if d.readOutline(d.rows.json, only) {
		return
	}
	if root := d.parse(d.rows.json); root != nil {
		d.json.scopes = d.json.scopes[:0]
		d.readRecord(root, only && d.shape.samples == nil)
	}
}
