package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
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

// A reader steps to a key that lies just ahead, and seeks any other.
func TestLinksAreFoundInAnyOrder(t *testing.T) {
	s, dice := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	defer s.Close()
	const keys = 200
	name := func(k int) string { return fmt.Sprintf("%03d", k) }
	want := map[string][]Seq{}
	for _, side := range []string{"a", "b"} {
		var changes []LinkChange
		for k := range keys {
			for range []int{0, 1, 3, 40}[dice.IntN(4)] {
				seq := Seq(len(changes) + 1)
				changes = append(changes, LinkChange{Key: name(k), First: seq, Latest: seq})
				want[side+name(k)] = append(want[side+name(k)], seq)
			}
		}
		if err := s.IndexLinks(side, changes, ErrorChanges{}, 1); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	reader := snapshot.Reader()
	defer reader.Close()
	for k, round := 0, 0; round < 5000; round++ {
		k = (k + keys + dice.IntN(8) - 2) % keys
		side, enough := []string{"a", "b"}[dice.IntN(2)], 1+dice.IntN(50)
		var got []Seq
		err := reader.entries(side, []byte(name(k)), new(value.Arena), func(_, latest Seq, _ []byte) error {
			if got = append(got, latest); len(got) == enough {
				return ErrStop
			}
			return nil
		})
		if all := want[side+name(k)]; err != nil || !slices.Equal(got, all[:min(len(all), enough)]) {
			t.Fatalf("key %d of side %s has %v, but got %v and %v", k, side, all, got, err)
		}
	}
}
