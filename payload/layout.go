package payload

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// GoLayout returns a layout, which is in strftime's notation or in Go's, in Go's.
func GoLayout(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	layout := strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%e", "_2", "%j", "002", "%b", "Jan", "%B", "January",
		"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%p", "PM", "%M", "04", "%S", "05", ".%f", "", ",%f", "",
		"%F", "2006-01-02", "%T", "15:04:05", "%z", "Z0700", "%:z", "Z07:00", "%Z", "MST",
	).Replace(strings.NewReplacer("%m%d", "0102", "%d%m", "0201").Replace(text))
	if _, rest, found := strings.Cut(layout, "%"); found {
		return "", fmt.Errorf("%%%.1s is not a directive that weir knows; use %%Y %%y %%m %%d %%e %%j %%b %%B %%a %%A %%H %%I %%p %%M %%S .%%f %%F %%T %%z %%:z or %%Z", rest)
	}
	probe := time.Date(2031, time.November, 23, 0, 0, 0, 0, time.UTC)
	if parsed, err := time.Parse(layout, probe.Format(layout)); err != nil || !parsed.Equal(probe) {
		return "", errors.New(`the layout does not give a year, a month and a day; write it as "%d.%m.%Y %H:%M:%S" or as "02.01.2006 15:04:05"`)
	}
	return layout, nil
}
