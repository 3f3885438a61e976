package deliver

import (
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

func TestASelectionIsMadeOnceForAllItsTurns(t *testing.T) {
	m, feed, made := memo{}, new(mapping.Feed), 0
	for _, until := range []store.Seq{5, 5, 5, 7, 7} {
		seqs, err := m.recall(feed, func() (*store.Seqs, error) { made++; return store.Range(0, until), nil }, map[string]store.Seq{"join": until})
		if err != nil || seqs.GetCardinality() != until {
			t.Fatalf("up to %d: got %v, and %v", until, seqs, err)
		}
		seqs.Clear() // a turn narrows what it is given
	}
	if made != 2 {
		t.Errorf("2 selections were made %d times", made)
	}
}
