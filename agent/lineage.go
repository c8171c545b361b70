package agent

import "slices"

// succeed names the pipelines' state, and has the queues know the pipelines by that, so that both outlive a rename.
func (s *settings) succeed(before *settings) {
	s.Succeed(&before.Job)
	s.Queues = slices.Clone(s.Queues)
	for i := range s.Queues {
		var ids []string
		for _, name := range s.Queues[i].Pipelines {
			ids = append(ids, s.ID(name))
		}
		s.Queues[i].Pipelines = ids
	}
}
