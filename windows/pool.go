package windows

// pool keeps the memory of keys and panes that are no longer used.
type pool struct {
	newPane func() *pane
	keys    []*Key
	panes   []*pane
}

// maxSpares is small, since the memory limit does not count a pool.
const maxSpares = 64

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
	if k.spare != nil {
		p.keep(k.spare)
	}
	clear(k.panes)
	k.spare, k.group, k.sliced = nil, nil, nil
	if len(p.keys) < maxSpares && cap(k.panes) <= 8 {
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

// recyclePane leaves a key one pane for its next window: windows open and close in waves that no pool could hold.
func (p *pool) recyclePane(k *Key, used *pane) {
	if k.spare == nil {
		k.spare = used
	} else {
		p.keep(used)
	}
}

func (p *pool) keep(used *pane) {
	if len(p.panes) < maxSpares {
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
