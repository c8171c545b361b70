package wire

import "weir/stream"

// A Value starts with an Int. An even one is a float's thousandths, as in Float; an odd one is one of these.
const (
	fullFloatTag = 1 + 2*iota // then eight bytes
	nullTag
	falseTag
	trueTag
	integerTag // then an Int
	textTag    // then a String
	spelledTag // then a String, and the Value that was read from it
)

// Value codes a value of any kind, with its spelling if it has one. A float without a spelling
// takes the bytes that Float gives it, so Value also reads what Float wrote.
func (c *Codec) Value(v *stream.Value) {
	if c.reading {
		*v = c.readValue(*v)
	} else {
		c.writeValue(*v)
	}
}

func (c *Codec) writeValue(v stream.Value) {
	text, hasText := v.Text()
	if hasText && v.Kind() != stream.KindText {
		c.writeInt(spelledTag)
		c.String(&text)
	}
	switch v.Kind() {
	case stream.KindNull:
		c.writeInt(nullTag)
	case stream.KindFloat:
		number := v.Float()
		c.Float(&number)
	case stream.KindInteger:
		c.writeInt(integerTag)
		c.writeInt(v.Integer())
	case stream.KindBoolean:
		c.writeInt(falseTag + (trueTag-falseTag)*v.Integer())
	case stream.KindText:
		c.writeInt(textTag)
		c.String(&text)
	}
}

// readValue allocates nothing where the text is the same as old's.
func (c *Codec) readValue(old stream.Value) stream.Value {
	text, _ := old.Text()
	switch tag := c.readInt(); tag {
	case textTag:
		c.String(&text)
		return stream.Text(text)
	case spelledTag:
		c.String(&text)
		return c.readWithoutText(c.readInt()).Spelled(text)
	default:
		return c.readWithoutText(tag)
	}
}

func (c *Codec) readWithoutText(tag int64) stream.Value {
	switch tag {
	case nullTag:
		return stream.Value{}
	case falseTag, trueTag:
		return stream.Boolean(tag == trueTag)
	case integerTag:
		return stream.Integer(c.readInt())
	}
	c.Require(tag%2 == 0 || tag == fullFloatTag)
	return stream.Float(c.readFloat(tag))
}
