package deliver

import (
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// A memo keeps, for each feed, the selection that its turns are working through. To make
// it anew for each would be quadratic. It cannot go stale: a version that comes later is
// beyond the live cursor, and a later change of a linked record has a selection of its own.
type memo map[*mapping.Feed]selected

type selected struct {
	of   string
	seqs *store.Seqs
}

// recall returns what find returned, if the facts that it depends on are the same.
func (m memo) recall(feed *mapping.Feed, find func() (*store.Seqs, error), facts ...any) (*store.Seqs, error) {
	if of := fmt.Sprintln(facts...); m[feed].of != of {
		seqs, err := find()
		if err != nil {
			return nil, err
		}
		m[feed] = selected{of, seqs}
	}
	return m[feed].seqs.Clone(), nil
}
