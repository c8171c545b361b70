package snapshots

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Format is the version of the state directory and of savepoints. Every earlier one opens.
const Format = 2

// ErrNewerFormat means that a later version wrote the state. Nothing was changed.
var ErrNewerFormat = errors.New("written by a newer weir")

// The version is in the name of an empty file, the marker, where damage to file contents cannot change it.
const formatPrefix = "format-"

var (
	currentMarker = formatPrefix + strconv.Itoa(Format)
	// importMarker stands in while a savepoint is imported. An older weir reads its number and
	// keeps out, but unlike the other markers it does not say that there is a complete state.
	importMarker = formatPrefix + "0" + strconv.Itoa(Format)
)

func markerVersion(name string) (version int, isMarker bool) {
	digits, hasPrefix := strings.CutPrefix(name, formatPrefix)
	version, err := strconv.Atoi(digits)
	return version, hasPrefix && err == nil
}

// checkFormat says whether the directory has held a complete state.
func checkFormat(names []string) (established bool, err error) {
	for _, name := range names {
		version, isMarker := markerVersion(name)
		if isMarker && version > Format {
			return false, newerFormat(version)
		}
		established = established || isMarker && name != importMarker
	}
	return established, nil
}

func newerFormat(version int) error {
	return fmt.Errorf("%w (format %d, and this one reads up to %d); install that version again", ErrNewerFormat, version, Format)
}

// markFormat leaves the directory, which holds names, with the current marker alone.
// An older marker is renamed, so that there is one at every moment.
func markFormat(disk Disk, names []string) error {
	marked := slices.Contains(names, currentMarker)
	for _, name := range names {
		if _, isMarker := markerVersion(name); !isMarker || name == currentMarker {
			continue
		}
		if err := disk.Rename(name, currentMarker); err != nil {
			return err
		}
		marked = true
	}
	if !marked {
		return createMarker(disk, currentMarker)
	}
	return disk.Sync() // even if this process renamed nothing: a killed one may have, and not synced
}

func createMarker(disk Disk, name string) error {
	marker, err := disk.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(marker.Close(), disk.Sync())
}
