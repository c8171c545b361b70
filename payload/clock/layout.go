package clock

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// GoLayout returns a layout, which is in strftime's notation or in Go's, in Go's.
func GoLayout(layout string) (_ string, err error) {
	if layout == "" {
		return "", nil
	}
	if strings.Contains(layout, "%") {
		if layout, err = fromStrftime(layout); err != nil {
			return "", err
		}
	}
	probe := time.Date(2031, time.November, 23, 0, 0, 0, 0, time.UTC)
	if parsed, err := time.Parse(layout, probe.Format(layout)); err != nil || !parsed.Equal(probe) {
		return "", errors.New(`the layout does not give a year, a month and a day; write it as "%d.%m.%Y %H:%M:%S" or as "02.01.2006 15:04:05"`)
	}
	return layout, nil
}

// fromStrftime gives a layout for reading, which is more lenient than the library's for writing.
func fromStrftime(format string) (string, error) {
	// Go reads a fraction of any length after the seconds unasked.
	format = regexp.MustCompile(`[.,](%[fLN]|000+|999+)`).ReplaceAllString(format, "")
	for _, directive := range regexp.MustCompile(`%[-:]?.?`).FindAllString(format, -1) {
		if _, err := strftime.Layout(directive); err != nil {
			return "", fmt.Errorf("%s is not a directive that weir knows; use %%Y %%y %%m %%d %%e %%j %%b %%B %%a %%A %%H %%I %%p %%M %%S .%%f %%F %%T %%z %%:z or %%Z", directive)
		}
	}
	// A leading zero is optional, but for where Go would then read the layout in another way.
	format = strings.NewReplacer("%%", "%%", "%m%d", "%m%d", "%d%m", "%d%m", "_%d", "_%d", "%m", "%-m", "%d", "%-d", "%I", "%-I").Replace(format)
	layout, err := strftime.Layout(format)
	if err != nil {
		return "", fmt.Errorf("%w; write a directive for each part of the time, such as %%z for +00:00", err)
	}
	return strings.NewReplacer("-0700", "Z0700", "-07:00", "Z07:00").Replace(layout), nil // Z is a zone too
}
