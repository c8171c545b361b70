package source

// Guarantee is how often a source lets a message be counted, as far as it has seen its broker behave.
type Guarantee uint8

// The guarantees. A stamped message is one that carries its own time, or the sequence number that dedup names.
const (
	Exact          Guarantee = iota
	Unproven                 // stamped messages count once; the others do if the broker turns out to keep its ids
	ExactIfStamped           // the others count at least once
	AtLeastOnce
)

func (g Guarantee) String() string {
	return [...]string{"exact", "unproven", "exact_if_stamped", "at_least_once"}[g]
}

// Explain says what holds and what to set, for people.
func (g Guarantee) Explain() string {
	const stamped = "readings with their own time or sequence number count once; "
	return [...]string{
		"each reading counts once",
		stamped + "others at least once, and once if this broker resends under the same packet ids, which it has yet to show",
		stamped + "others may count twice after a crash or a cut link, as this broker's packet ids do not identify messages. " +
			"Set time.field or dedup.sequence in each pipeline",
		"any reading may count twice after a crash or a cut link. Remove mqtt.at_least_once",
	}[g]
}
