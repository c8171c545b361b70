package configs

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// setting is one key of a struct, as its json tag names it.
type setting struct {
	key string
	reflect.StructField
}

func settingsOf(t reflect.Type) []setting {
	var settings []setting
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		hasKey := field.IsExported() && key != "" && key != "-"
		derived := field.Tag.Get("config") == "-"
		if hasKey && !derived {
			settings = append(settings, setting{key, field})
		}
	}
	return settings
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, s := range settingsOf(t) {
		keys = append(keys, s.key)
	}
	return keys
}

func isTextual(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[textual]())
}

// isSection reports whether t is written as keys and values, or as a list of such.
func isSection(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && !isTextual(t)
}

// isSwitch reports whether the key of the section t switches something on by itself, as {} would.
func isSwitch(t reflect.Type) bool {
	return isSection(t) && (t.Kind() == reflect.Pointer || t == reflect.TypeFor[TLS]())
}

// hasShorthand reports whether a bare value may stand for the struct t, as its first key.
func hasShorthand(t reflect.Type) bool {
	return t == reflect.TypeFor[Field]() || t.NumField() > 0 && t.Field(0).Tag.Get("config") == "bare"
}

// decode fills into from the value that c points at. It converts nothing silently.
func (c checker) decode(into reflect.Value) {
	t := into.Type()
	switch {
	case c.node == nil || c.node.shape == null:
	case c.node.shape == blank && isSwitch(t):
		c.node.shape = mapping
		c.decode(into)
	case c.node.shape == blank:
		if !isSection(t) { // a section whose keys are all commented out is harmless
			c.fail("this key has no value; write one, in quotes if it starts with #")
		}
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		c.decode(into.Elem())
	case t.Kind() == reflect.Slice:
		c.decodeList(into)
	case isSection(t):
		c.decodeSection(into)
	case c.node.shape != scalar:
		c.reject("one value is needed here, not a list or keys; if it is text that starts with { or [, put quotes around it")
	default:
		c.decodeScalar(into)
	}
}

// reject fails a value that could not be decoded at all.
func (c checker) reject(format string, args ...any) {
	c.fail(format, args...)
	c.mute()
}

func (c checker) decodeList(into reflect.Value) {
	if c.node.shape != list {
		c.reject(`a list is needed here; write [a, b], or start each item with "- " (in TOML, with [[%s]])`, c.node.key)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(c.node.children), len(c.node.children)))
	for i := range c.node.children {
		if item := c.index(i); item.set() {
			item.decode(into.Index(i))
		} else {
			item.reject("this item is empty; remove it, or put quotes around it if it starts with #")
		}
	}
}

func (c checker) decodeSection(into reflect.Value) {
	t := into.Type()
	switch {
	case c.node.shape == scalar && hasShorthand(t):
		c.decode(into.Field(0))
		return
	case c.node.shape != mapping:
		c.reject("keys and values are needed here; write {%s: ...}, using %s", keysOf(t)[0], strings.Join(keysOf(t), ", "))
		return
	case t == reflect.TypeFor[Pipeline]():
		c.expandPipeline()
	}
	c.refuseUnknownKeys(t)
	for _, s := range settingsOf(t) {
		value := into.FieldByIndex(s.Index)
		c.at(s.key).decode(value)
		if value.Kind() == reflect.Slice && value.Len() == 0 && strings.HasSuffix(s.Tag.Get("json"), ",omitempty") {
			value.SetZero() // as it comes back from the stored JSON
		}
	}
	c.readFiles(into)
}

func (c checker) refuseUnknownKeys(t reflect.Type) {
	known := keysOf(t)
	var previous *node
	for _, child := range c.node.children {
		if slices.Contains(known, child.key) {
			previous = child
			continue
		}
		// YAML cuts {password: a,b} at the comma, and b must not be printed.
		if child.shape == blank && previous != nil && previous.line == child.line {
			c.at(previous.key).fail("the value ends at a comma, and what follows is no key; put quotes around the whole value")
			continue
		}
		if end := strings.IndexAny(child.key, ":= "); end > 0 && slices.Contains(known, child.key[:end]) {
			c.down(c.at(child.key[:end]).path, child).fail("the key has run into its value; put a colon and a space between them")
			continue
		}
		fix := advise(child.key, known)
		if strings.Contains(child.key, noBreakSpace) {
			fix = noBreakSpaceAdvice
		} else if section, rest, dotted := strings.Cut(child.key, "."); dotted && slices.Contains(known, section) {
			fix = fmt.Sprintf("nest it, as in %s: {%s: ...}", section, rest)
		} else if section := sectionWith(t, child.key); section != "" {
			fix = fmt.Sprintf("it belongs under %q, so move or indent it", section)
		} else if likely := c.at(likeliest(child.key, known)); !likely.set() {
			likely.mute() // its absence is the same mistake
		}
		c.loader.problems = append(c.loader.problems, Problem{child.file, child.line, c.at(child.key).path, "unknown key; " + fix})
	}
}

// sectionWith returns the one section of t that has the key, if there is just one.
func sectionWith(t reflect.Type, key string) string {
	var found []string
	for _, s := range settingsOf(t) {
		inner := s.Type
		if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && isSection(inner) && slices.Contains(keysOf(inner), key) {
			found = append(found, s.key)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func (c checker) decodeScalar(into reflect.Value) {
	text, ok := c.text()
	if !ok {
		return
	}
	// The message shows what the file says, since a variable may hold a secret.
	if err := setScalar(into, text); err != nil {
		c.fail("%q %v", c.node.text, err)
	} else if into.Type() == reflect.TypeFor[Duration]() && into.Int() < 0 && c.node.key != "offset" {
		c.fail("%q is negative; remove the minus sign", c.node.text)
	}
}

func setScalar(into reflect.Value, text string) error {
	if value, ok := into.Addr().Interface().(textual); ok {
		return value.parse(text)
	}
	digits := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		i := slices.Index([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(strings.TrimSpace(text)))
		if i < 0 {
			return errors.New("is neither true nor false; write one of those")
		}
		into.SetBool(i%2 == 0)
	case into.CanFloat():
		number, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return errors.New("is not a number; write one such as 21.5, with a point and no unit")
		}
		into.SetFloat(number)
	default:
		// 32 bits everywhere, so that a file means the same on every gateway.
		number, err := strconv.ParseInt(digits, 10, 32)
		overflowsInt := into.CanInt() && into.OverflowInt(number)
		overflowsUint := into.CanUint() && (number < 0 || into.OverflowUint(uint64(number)))
		switch {
		case errors.Is(err, strconv.ErrRange), overflowsInt, overflowsUint:
			return errors.New("is out of range; write a smaller number")
		case err != nil:
			return errors.New("is not a whole number; write digits alone, such as 100")
		}
		into.Set(reflect.ValueOf(number).Convert(into.Type()))
	}
	return nil
}
