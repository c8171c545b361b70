package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"weir/payload/number"
	"weir/stream"
)

const (
	numeral = `[-+−]?\d+(?:[.,]\d+)*`
	unit    = `(?:[\pL%°µ][\pL\pN%°/·²³]{0,7})`
)

var (
	decimalComma = lazily(`^[-+]?\d+,\d+$`)
	withUnit     = lazily(`^` + numeral + `[ *]?(` + unit + `)$`)
	spacedUnit   = lazily(`^` + numeral + `(?:[ *]` + unit + `|[%°].*)$|^\d+[.,]\d+` + unit + `$`) // which no id looks like
	packedPart   = lazily(`^(?:(\pL[\w.]*) ?[=:] ?)?` + numeral + ` ?` + unit + `?$`)
	plainName    = lazily(`^[A-Za-z]\w*$`)
	encodedBytes = lazily(`^[\w+/-]{4,}={0,2}$`)
)

// lazily spares the agent, which shares this binary, the compiling of patterns that only init uses.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// formula is a field that an expression takes out of a text.
type formula struct{ name, source, expr string }

// readTexts adds the means to read the texts that the pipeline would skip, though they hold numbers.
func (p *Pipeline) readTexts(messages []message) {
	names, cells := p.skippedTexts(messages)
	var commas []string
	for _, name := range names {
		if slices.ContainsFunc(cells[name], decimalComma().MatchString) && isMostly(cells[name], isNumber) {
			commas = append(commas, name)
			continue
		}
		formulas, comment := readText(name, cells[name])
		p.formulas = append(p.formulas, formulas...)
		if comment != "" {
			p.Keys = append(p.Keys, "# "+summarize([]string{name}, 1)+" is text such as "+summarize(cells[name][:1], 1)+comment)
		}
	}
	if commas != nil {
		example := cells[commas[0]][slices.IndexFunc(cells[commas[0]], decimalComma().MatchString)]
		p.Keys = append(p.Keys, "decimal: comma  # check that "+example+" is one number with a fraction")
	}
}

// skippedTexts returns the names that the decoder skips as text, and all that was sent under each.
func (p *Pipeline) skippedTexts(messages []message) (names []string, cells map[string][]string) {
	if !p.decode(messages, nil, func(*stream.Reading) {}) || p.config.Preset != "" {
		return nil, nil
	}
	var skipped []string
	for _, skip := range p.decoder.Skips() {
		skipped = append(skipped, skip.Name)
	}
	cells = map[string][]string{}
	p.decode(messages, skipped, func(r *stream.Reading) {
		for _, f := range r.Fields {
			text, _ := f.Value.Text()
			text = strings.TrimSpace(text)
			if strings.ContainsAny(text, "0123456789") || number.IsHex([]byte(text)) || isBytesName(f.Name) && text != "" {
				if cells[f.Name] == nil {
					names = append(names, f.Name)
				}
				cells[f.Name] = append(cells[f.Name], text)
			}
		}
	})
	return slices.DeleteFunc(names, func(name string) bool {
		return hasOnlyNumbers(cells[name]) && !hasCommaOrHex(cells[name]) || namesSomething(name)
	}), cells
}

func hasCommaOrHex(cells []string) bool {
	return slices.ContainsFunc(cells, func(text string) bool { return strings.ContainsAny(text, ",E") })
}

// namesSomething reports whether a flattened name is that of an id, a version or a time, whose digits are no reading.
func namesSomething(name string) bool {
	last := name[strings.LastIndexByte(name, '_')+1:]
	const others = " version ver fw firmware ip key token hash crc color colour eui addr uuid ssid bssid"
	return isIDName(name) || isTimeName(last) && last != "t" && last != "T" || isAmong(deviceNames+" "+placeNames+" "+partNames+others, last) || isAmong(deviceNames, name)
}

func isBytesName(name string) bool {
	return isAmong("data payload frmpayload payloadraw payloadhex raw hex bytes", name[strings.LastIndexByte(name, '_')+1:])
}

func isMostly(cells []string, holds func(string) bool) bool {
	return 10*count(cells, holds) >= 9*len(cells)
}

// readText returns the fields that a name's texts hold, or else the end of a comment on them.
func readText(name string, cells []string) ([]formula, string) {
	subject := name
	if !plainName().MatchString(name) || isAmong("in not and or matches contains let if else nil null true false", name) {
		subject = "field(" + strconv.Quote(name) + ")"
	}
	var units []string
	for _, text := range cells {
		if match := withUnit().FindStringSubmatch(text); match != nil {
			units = append(units, match[1])
		}
	}
	isRegister := func(text string) bool {
		digits, hasPrefix := strings.CutPrefix(text, "0x")
		return number.IsHex([]byte(digits)) && len(digits) <= 8 && (hasPrefix || len(text) == len(cells[0]) && len(text)%2 == 0)
	}
	hasOneUnit := len(distinct(units)) == 1 && isMostly(cells, func(text string) bool { return withUnit().MatchString(text) || isNumber(text) })
	isCodes := !slices.ContainsFunc(cells, func(text string) bool { return number.IsDigit(text[0]) }) // such as E1
	isUnitAlone := hasOneUnit && len(units) == len(cells) && cells[0][0] != '0'                       // such as 120A
	switch i := slices.IndexFunc(cells, func(text string) bool { return partsOf(text) != "" }); {
	case i >= 0:
		return packedFormulas(name, subject, partsOf(cells[i]), cells), ""
	case isBytesName(name) && isMostly(cells, encodedBytes().MatchString):
		decoder := "fromBase64"
		if isMostly(cells, func(text string) bool { return number.IsHex([]byte(text)) }) {
			decoder = "fromHex"
		}
		expr := fmt.Sprintf("int16(%s(%s), 0) / 100", decoder, subject)
		return nil, ". Its maker's manual tells where its numbers are; read each with a field such as {name: temperature, expr: " + quote(expr) + "}"
	case isMostly(cells, isRegister) && !isCodes && !isUnitAlone:
		return []formula{{name, name, "hex(" + subject + ")"}}, ""
	case hasOneUnit:
		return []formula{{name, name, "number(" + subject + markIn(cells) + ")"}}, ""
	case len(units) > 0 && isMostly(cells, spacedUnit().MatchString):
		expr := fmt.Sprintf("number(%s) * (%[1]s endsWith %q ? 1000 : 1)", subject, slices.MaxFunc(units, func(a, b string) int { return len(a) - len(b) }))
		return nil, ", in several units (" + summarize(distinct(units), 4) + "), so it is left out. Convert them with an expr such as " + quote(expr)
	}
	return nil, ""
}

// markIn returns the argument that tells number the decimal mark, if some cell proves one and it matters.
func markIn(cells []string) string {
	for _, marks := range []string{",.", ".,"} {
		proves := func(text string) bool {
			_, fits := number.Find([]byte(text), marks[0])
			_, fitsOther := number.Find([]byte(text), marks[1])
			return fits && !fitsOther
		}
		if slices.ContainsFunc(cells, proves) && strings.Contains(strings.Join(cells, ""), ",") {
			return `, "` + marks[:1] + `"`
		}
	}
	return ""
}

// partsOf returns the separator between the numbers that a text packs, or "".
func partsOf(text string) (separator string) {
	for _, separator := range []string{";", "|", "&", ",", " "} {
		parts := strings.Split(strings.TrimSuffix(text, separator), separator)
		numbers := count(parts, func(part string) bool { return packedPart().MatchString(strings.TrimSpace(part)) })
		_, isOneNumber := number.AppendPlain(nil, []byte(strings.TrimLeft(text, "+-")), '.')
		if numbers >= 2 && 2*numbers > len(parts) && !isOneNumber && !decimalComma().MatchString(text) && !withUnit().MatchString(text) {
			return separator
		}
	}
	return ""
}

// packedFormulas gives a field to each part, named by its key if it has one, and otherwise by its place.
func packedFormulas(name, subject, separator string, cells []string) (formulas []formula) {
	for _, text := range spread(cells, cellsTried) {
		for i, part := range strings.SplitN(text, separator, maxIndexedArray+1) {
			match := packedPart().FindStringSubmatch(strings.TrimSpace(part))
			if match == nil || i == maxIndexedArray {
				continue
			}
			f := formula{name + "_" + strconv.Itoa(i), name, fmt.Sprintf("number(split(%s, %q)[%d])", subject, separator, i)}
			if key := match[1]; key != "" {
				f.name = name + "_" + key
				f.expr = fmt.Sprintf("split(%s, %q)[%d] matches %q ? %s : nil", subject, separator, i, "^"+regexp.QuoteMeta(key)+" ?[=:]", f.expr)
			}
			if !slices.ContainsFunc(formulas, func(other formula) bool { return other.name == f.name }) {
				formulas = append(formulas, f)
			}
		}
	}
	return formulas
}

// listFields writes the formulas. Then only the listed fields count, so the plain ones are listed too.
func (p *Pipeline) listFields() {
	if p.formulas == nil {
		return
	}
	lines, names := []string{"fields:  # only these are aggregated: add any that were not heard"}, []string(nil)
	for _, name := range p.Fields {
		isSource := false
		for _, f := range p.formulas {
			if f.source == name {
				isSource, names = true, append(names, f.name)
				lines = append(lines, "  - {name: "+quote(fieldName(f.name))+", expr: "+quoteExpression(f.expr)+"}")
			}
		}
		if !isSource {
			names, lines = append(names, name), append(lines, "  - "+quote(name))
		}
	}
	plain := *p
	p.Keys, p.Fields = slices.Concat(p.Keys, lines), names
	if !p.decode(nil, nil, nil) { // a name that no config may have
		*p = plain
	}
}

// fieldName makes a name one that a config may give to a field.
func fieldName(name string) string { return cmp.Or(strings.Trim(name, "_# "), "value") }

// quoteExpression prefers single quotes, within which an expression's own need no escapes.
func quoteExpression(expr string) string {
	if !strings.Contains(expr, `"`) || strings.ContainsAny(expr, "'$") || strings.ContainsFunc(expr, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return quote(expr)
	}
	return "'" + expr + "'"
}
