package payload

// The cache starts afresh past this size, and takes no text that would fill much of it.
const (
	maxCachedTexts = 4096
	maxCachedText  = 128
)

// textCache makes strings that are safe to keep, and allocates none for a text that it has seen lately.
type textCache map[string]string

func (c textCache) intern(text []byte) string {
	if known, ok := c[string(text)]; ok {
		return known
	}
	kept := string(text)
	if len(c) == maxCachedTexts {
		clear(c)
	}
	if len(kept) <= maxCachedText {
		c[kept] = kept
	}
	return kept
}
