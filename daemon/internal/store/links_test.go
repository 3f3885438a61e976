package store

import (
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

func TestMatchesReadsNoMoreThanIsOfUse(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	copied, err := AppendCopy(nil, &Version{ID: "id"})
	var changes []LinkChange
	for seq := range Seq(100) {
		changes = append(changes, LinkChange{Key: "hot", First: seq + 1, Latest: seq + 1, Copy: string(copied)})
	}
	if err == nil {
		err = s.IndexLinks("side", changes, ErrorChanges{}, 100)
	}
	if err != nil {
		t.Fatal(err)
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	reader := snapshot.Reader()
	defer reader.Close()
	for _, c := range []struct{ enough, spent, want int }{{want: 100}, {enough: 2, want: 2}, {spent: 1 << 30, want: 1}} {
		arena := new(value.Arena)
		arena.Charge(c.spent)
		if matches, err := reader.Matches(nil, mapping.Side{ID: "side", Enough: c.enough}, []byte("hot"), arena); err != nil || len(matches) != c.want {
			t.Errorf("%+v: got %d matches, and %v", c, len(matches), err)
		}
	}
}
