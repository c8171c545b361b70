package runs

import "slices"

const (
	// Runs of about one size are merged once there are this many. A record is thus written
	// about three times on its way to the oldest run, however many there are.
	runsPerTier = 8
	// Runs are merged at once while that makes no more than this.
	tinyRun = 4 << 10

	// Of records that are written once, only small runs are merged, when there are many or no more are coming.
	smallRun     = 64 << 10 // as stored
	maxSmallRuns = 32
	quietCommits = 64
)

// firstToMerge returns from which run on a group whose records get replaced is to be merged with new changes.
func firstToMerge(runs []*run, incoming extent) int {
	if len(runs) == 0 || incoming.records == 0 {
		return len(runs)
	}
	// Once the newer runs may replace most of the oldest, merging frees about as much as it writes.
	oldest, newer := runs[0], incoming
	for _, r := range runs[1:] {
		newer.bytes, newer.deletions = newer.bytes+r.bytes, newer.deletions+r.deletions
	}
	replaced := newer.bytes + newer.deletions*(oldest.bytes/max(oldest.records, 1))
	if replaced >= oldest.bytes/4*3 {
		return 0
	}
	return firstOfTier(runs, incoming.bytes)
}

// firstOfTier returns from which run on there are enough of a size, counting new changes of so many bytes.
func firstOfTier(runs []*run, bytes uint64) int {
	first := len(runs)
	for {
		from, total := first, bytes
		for from > 0 && (runs[from-1].bytes <= 3*bytes || total+runs[from-1].bytes <= tinyRun) {
			from--
			total += runs[from].bytes
		}
		worthIt := first-from >= runsPerTier-1 || from < first && total <= tinyRun
		if !worthIt {
			return first
		}
		first, bytes = from, total
	}
}

// firstSmallToMerge is firstToMerge for records that are written once. A large run is merged once at most.
func firstSmallToMerge(runs []*run, quiet int) int {
	isSmall := func(r *run) bool { return r.stored < smallRun }
	small := 0
	for _, r := range runs {
		if isSmall(r) {
			small++
		}
	}
	if small >= maxSmallRuns || small > 1 && quiet >= quietCommits {
		return slices.IndexFunc(runs, isSmall)
	}
	return len(runs)
}
