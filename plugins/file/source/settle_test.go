package source

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/reprise-data/reprise/sdk"
)

// snapshot reads everything, and reports whether the source doubts that it was whole.
func (f *folder) snapshot(meanwhile func()) (missed bool) {
	ctx := sdk.WithWarnings(sdk.WithSnapshot(f.Context()), func(w sdk.Warning) { missed = missed || w.Missed })
	f.must(f.source.Read(ctx, nil, &collector{then: meanwhile}))
	return missed
}

func TestSnapshotOfFilesThatAreOnTheirWay(t *testing.T) {
	f := newFolder(t, Settings{Path: "*.csv"})
	for name, c := range map[string]struct {
		meanwhile func()
		missed    bool
	}{
		"nothing happens":    {nil, false},
		"a file grows":       {func() { f.write("a.csv", "a\n1\n2\n") }, true},
		"a file is renamed":  {func() { f.must(os.Rename("b.csv", "c.csv")) }, true},
		"a file is replaced": {func() { f.write("b.csv", "a\n5\n") }, false}, // before its turn
	} {
		f.must(os.RemoveAll("c.csv"))
		f.write("a.csv", "a\n1\n")
		f.write("b.csv", "a,b\nx,1\ny,2\nTotal,3\n") // which warns
		if missed := f.snapshot(c.meanwhile); missed != c.missed {
			t.Errorf("%s: missed is %t", name, missed)
		}
	}
}

func TestWriterThatPausesForLong(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open")
	}
	f := newFolder(t, Settings{Path: "a.csv"})
	writer, err := os.Create("a.csv")
	f.must(err)
	defer writer.Close()
	for _, step := range []struct {
		text string
		want []string
	}{{"a\n1\n", []string{`{"a":"1"}`}}, {"2", nil}, {"2", nil}} {
		_, err = writer.WriteString(step.text)
		f.must(err)
		if c, err := f.read(); err != nil || !slices.Equal(c.items, step.want) || !f.snapshot(nil) {
			t.Fatalf("after %q: got %q, %v, or the snapshot passed for whole", step.text, c.items, err)
		}
	}
	f.must(writer.Close())
	if f.expect(`{"a":"22"}`); f.snapshot(nil) {
		t.Error("the closed file is still doubted")
	}
}

func TestRowThatBreaksOffIsNoRecord(t *testing.T) {
	f := newFolder(t, Settings{Path: "*.csv"})
	f.write("a.csv", "id,n\n10,1\n2")
	f.expect(`{"id":"10","n":"1"}`, "!2")
	f.write("a.csv", "id,n\n10,1\n20,2")
	f.expect(`{"id":"20","n":"2"}`)
	f.write("ragged.csv", "id,n\n1,1\n2\n3")
	f.expect(`{"id":"1","n":"1"}`, `{"id":"2","n":""}`, `{"id":"3","n":""}`)
}
