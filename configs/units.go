package configs

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// textual is a type that the file gives as one scalar. An error completes the sentence "<the text> ...".
type textual interface{ parse(text string) error }

// cutNumber splits text after its leading decimal number.
func cutNumber(text string) (number, rest string) {
	rest = strings.TrimLeft(text, "0123456789.")
	return text[:len(text)-len(rest)], rest
}

func (d *Duration) parse(text string) error {
	errSyntax := errors.New("is not a duration; write a number and one of ms, s, m, h, d or w, such as 90s or 1h30m")
	rest, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	if number, unit := cutNumber(rest); number != "" && unit == "" && number != "0" {
		return errors.New("has no unit; add ms, s, m, h or d, as in 60s")
	}
	var total time.Duration
	for more := true; more; more = rest != "" {
		number, tail := cutNumber(rest)
		end := strings.IndexAny(tail+"0", "0123456789.")
		unit, hours := strings.TrimSpace(tail[:end]), time.Duration(1)
		rest = tail[end:]
		switch unit {
		case "d":
			unit, hours = "h", day/time.Hour
		case "w":
			unit, hours = "h", week/time.Hour
		}
		part, err := time.ParseDuration(number + unit)
		if err != nil || number == "" {
			return errSyntax
		}
		// A century leaves room to add several durations to a time without overflow.
		if part > (100*366*day-total)/hours {
			return errors.New("is over 100 years; shorten it")
		}
		total += part * hours
	}
	if negative {
		total = -total
	}
	*d = Duration(total)
	return nil
}

// String writes d as a config would.
func (d Duration) String() string {
	if d != 0 && time.Duration(d)%day == 0 {
		return strconv.FormatInt(int64(time.Duration(d)/day), 10) + "d"
	}
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (s *Size) parse(text string) error {
	number, unit := cutNumber(strings.TrimSpace(text))
	scale := map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}[strings.ToLower(strings.TrimSpace(unit))]
	value, err := strconv.ParseFloat(number, 64)
	lacksUnit := scale == 0 && number+unit != "0"
	tooLarge := value*scale >= math.MaxInt64
	if err != nil || lacksUnit || tooLarge {
		return errors.New("is not a size; write a number and one of B, KiB, MiB or GiB, such as 64MiB")
	}
	*s = Size(value * scale)
	return nil
}

// String writes s as a config would.
func (s Size) String() string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for s != 0 && s%1024 == 0 && len(units) > 1 {
		s, units = s/1024, units[1:]
	}
	return strconv.FormatInt(int64(s), 10) + units[0]
}

func (s *Span) parse(text string) error {
	number, unit := cutNumber(strings.TrimSpace(text))
	unit = strings.TrimSpace(unit)
	whole, err := strconv.ParseInt(number, 10, 32)
	switch {
	case err == nil && unit == "":
		s.Readings = int(whole)
	case err == nil && unit == "mo" && whole <= 1200:
		s.Months = int(whole)
	default:
		if err := s.Duration.parse(text); err != nil {
			return err
		}
		if err == nil && unit == "d" {
			*s = Span{Days: int(whole)}
		} else if err == nil && unit == "w" {
			*s = Span{Weeks: int(whole)}
		}
	}
	if *s == (Span{}) || s.Duration < 0 {
		return errors.New("leaves no room for a reading; make it more than zero")
	}
	return nil
}
