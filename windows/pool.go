package windows

// pool keeps the memory of keys and panes that are no longer used.
type pool struct {
	newPane func() *pane
	keys    []*Key
	panes   []*pane
}

const (
	maxSpareKeys = 64
	// Windows open and close in waves, so a pane for each unpacked key is worth keeping, if it is small.
	maxSparePanes, smallPane = 4096, 512
	maxLargePanes            = 64
)

func (p *pool) key(name string) *Key {
	k := pop(&p.keys)
	if k == nil {
		k = new(Key)
		k.panes = k.fewPanes[:]
	}
	*k = Key{name: name, panes: k.panes[:0]}
	return k
}

func (p *pool) recycleKey(k *Key) {
	for _, pane := range k.panes {
		p.keep(pane)
	}
	clear(k.panes)
	k.spare, k.group, k.sliced = nil, nil, nil
	if len(p.keys) < maxSpareKeys && cap(k.panes) <= 8 {
		p.keys = append(p.keys, k)
	}
}

// pane returns an empty pane for a key.
func (p *pool) pane(k *Key) *pane {
	empty := k.spare
	k.spare = nil
	if empty == nil {
		empty = pop(&p.panes)
	}
	if empty == nil {
		return p.newPane()
	}
	empty.clear()
	return empty
}

// recyclePane takes a pane from a key. One that the pool has no room for stays with the key, where the memory limit counts it.
func (p *pool) recyclePane(k *Key, used *pane) {
	if k.spare == nil && (len(p.panes) >= maxSparePanes || used.size() > smallPane) {
		k.spare = used
	} else {
		p.keep(used)
	}
}

func (p *pool) keep(used *pane) {
	if len(p.panes) < maxLargePanes || len(p.panes) < maxSparePanes && used.size() <= smallPane {
		p.panes = append(p.panes, used)
	}
}

// pop takes the last item off a list. An empty one gives the zero value.
func pop[T any](list *[]T) (last T) {
	if n := len(*list); n > 0 {
		last, (*list)[n-1], *list = (*list)[n-1], last, (*list)[:n-1]
	}
	return last
}
