package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/reprise-data/reprise/plugins/file/store"
	"github.com/reprise-data/reprise/sdk"
)

// collector ends a batch at every mark.
type collector struct {
	items   []string // a record's text, or "!" and the raw text of a reject
	places  []sdk.Place
	marks   []mark
	commits int
	saved   []byte
	full    bool   // fails every record
	then    func() // is called after the first record
}

type mark struct {
	items      int
	checkpoint []byte
}

var errFull = errors.New("the store is full")

func (c *collector) Record(at sdk.Place, json []byte) error {
	if c.full {
		return errFull
	}
	c.items, c.places = append(c.items, string(json)), append(c.places, at)
	if len(c.items) == 1 && c.then != nil {
		c.then()
	}
	return nil
}

func (c *collector) Reject(at sdk.Place, raw []byte, _ string) error {
	return c.Record(at, append([]byte("!"), raw...))
}

func (c *collector) Mark(checkpoint func() []byte) error {
	c.marks = append(c.marks, mark{len(c.items), checkpoint()})
	return nil
}

func (c *collector) Commit(checkpoint []byte) error {
	c.commits, c.saved = c.commits+1, checkpoint
	return nil
}

func (*collector) Delete(sdk.Place, []byte) error { return errors.ErrUnsupported }
func (*collector) Progress(int64, int64)          {}

// folder is a source in an empty working directory, and its checkpoint.
type folder struct {
	*testing.T
	source *source
	saved  []byte
	opened int
	aged   bool // files seem old
}

func newFolder(t *testing.T, settings Settings) *folder {
	t.Chdir(t.TempDir())
	f := &folder{T: t}
	f.configure(settings)
	return f
}

func (f *folder) configure(settings Settings) {
	s, err := New(settings)
	f.must(err)
	f.source = s.(*source)
	f.source.Store = watched{f.source.Store, f}
}

// watched counts the files that are opened.
type watched struct {
	store.Store
	*folder
}

func (w watched) Open(ctx context.Context, file store.File) (store.Stream, error) {
	w.opened++
	return w.Store.Open(ctx, file)
}

func (w watched) Find(ctx context.Context, pattern string) ([]store.File, error) {
	files, err := w.Store.Find(ctx, pattern)
	for i := range files {
		if w.aged {
			files[i].Changed = time.Time{}
		}
	}
	return files, err
}

func (f *folder) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *folder) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(name), 0o777))
	f.must(os.WriteFile(name, []byte(text), 0o666))
}

func (f *folder) read() (*collector, error) {
	c := &collector{saved: f.saved}
	f.opened = 0
	err := f.source.Read(f.Context(), f.saved, c)
	f.saved = c.saved
	return c, err
}

// expect also checks that the read after it is idle.
func (f *folder) expect(want ...string) *collector {
	f.Helper()
	c, err := f.read()
	if err != nil || !slices.Equal(c.items, want) {
		f.Fatalf("got %.100q, %v; want %.100q", c.items, err, want)
	}
	if idle, err := f.read(); err != nil || len(idle.items)+idle.commits+f.opened > 0 {
		f.Fatalf("an idle read sent %q, made %d commits and opened %d files, %v", idle.items, idle.commits, f.opened, err)
	}
	return c
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

const one, two, three = `{"a":1}`, `{"a":2}`, `{"a":3}`

func TestFilesAreReadInNameOrder(t *testing.T) {
	f := newFolder(t, Settings{Path: "in/**/*"})
	z, err := zstd.NewWriter(nil)
	f.must(err)
	f.write("in/c.JSON.zst", string(z.EncodeAll([]byte(three), nil)))
	f.write("in/b/x.csv.gz", gzipped("a\n\n2\n"))
	f.write("in/a.ndjson", one)
	f.write("in/empty.jsonl.gz", "")
	f.write("in/.hidden.json", one)
	f.write("in/.sync/x.json", one)
	f.must(f.source.Check(t.Context()))
	c := f.expect(one, `{"a":"2"}`, three)
	if want := []sdk.Place{{Origin: "in/a.ndjson", Line: 1}, {Origin: "in/b/x.csv.gz", Line: 3}, {Origin: "in/c.JSON.zst", Line: 1}}; !slices.Equal(c.places, want) {
		t.Errorf("places: %v", c.places)
	}
}

func TestPathThatMatchesNothing(t *testing.T) {
	f := newFolder(t, Settings{Path: "in/*.json"})
	dir, _ := filepath.Abs("in")
	_, readErr := f.read()
	for _, err := range []error{readErr, f.source.Check(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), `"in/*.json"`) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v", err)
		}
	}
	f.write("in/list [1].json", one)
	f.expect(one)
	f.configure(Settings{Path: "in/list [1].json"})
	f.expect()
	f.must(os.RemoveAll("in"))
	if c := f.expect(); c.commits != 1 {
		t.Error("a snapshot would not learn that the file has gone")
	}
	f.configure(Settings{Path: "misspelt/*.json"})
	if _, err := f.read(); err == nil {
		t.Error("a new path that matches nothing was let pass")
	}
}

func TestChangedFile(t *testing.T) {
	f := newFolder(t, Settings{Path: "a.jsonl"})
	lines := func(lines ...string) { f.write("a.jsonl", strings.Join(lines, "\n")) }
	lines(one, "bad", "")
	f.expect(one, "!bad")
	lines(one, "bad", "") // touched
	f.expect()
	lines(one, "bad", `{"a"`)
	f.expect(`!{"a"`)
	lines(one, "bad", two)
	f.expect(two)
	lines(one, "bad", two, three, "")
	f.expect(two, three)

	info, err := os.Stat("a.jsonl")
	f.must(err)
	lines(one, "bad", two, one, "") // the same size and time
	f.must(os.Chtimes("a.jsonl", time.Time{}, info.ModTime()))
	f.expect(one, "!bad", two, one)
	lines(three, "bad", two, one, two, "") // grown, with its start changed
	f.expect(three, "!bad", two, one, two)
	lines(one, "")
	f.expect(one)
}

func TestChangeFarFromEitherEnd(t *testing.T) {
	f := newFolder(t, Settings{Path: "a.jsonl"})
	lines := slices.Repeat([]string{`{"a":"` + strings.Repeat("x", 10000) + `"}`}, 200)
	f.write("a.jsonl", strings.Join(lines, "\n")+"\n")
	f.expect(lines...)
	lines[100] = strings.Replace(lines[100], "x", "y", 1)
	lines = append(lines, one)
	f.write("a.jsonl", strings.Join(lines, "\n")+"\n")
	f.expect(lines...)
}

func TestGrowthOfOtherForms(t *testing.T) {
	f := newFolder(t, Settings{Path: "*"})
	f.write("a.csv", "Title\na;b\n1;2\n3;")
	f.write("b.jsonl.gz", gzipped(one+"\n"))
	f.expect(`{"a":"1","b":"2"}`, `{"a":"3","b":""}`, one)
	f.write("a.csv", "Title\na;b\n1;2\n3;4\n")
	f.write("b.jsonl.gz", gzipped(one+"\n")+gzipped(two+"\n"))
	f.expect(`{"a":"3","b":"4"}`, two)
}

func TestFileCaughtAtAnyPointOfBeingWritten(t *testing.T) {
	for _, c := range []struct {
		settings Settings
		text     string
	}{
		{Settings{Path: "a.json"}, "{\"a\":1,\"id\":77}\n[\n {\n  \"a\":2,\"id\":77}]"},
		{Settings{Path: "a.json", Records: "r", Keep: []string{"id"}}, "{\"r\":[{\"a\":1},\n {\"a\":2}],\n \"id\":77}"},
	} {
		f := newFolder(t, c.settings)
		f.aged = true // the size changes each time, so no wait is needed
		for cut := range len(c.text) {
			f.saved = nil
			var records []string
			for _, text := range []string{c.text[:cut], c.text} {
				f.write("a.json", text)
				got, err := f.read()
				f.must(err)
				for _, item := range got.items {
					if item[0] != '!' {
						records = append(records, strings.Join(strings.Fields(item), ""))
					}
				}
			}
			if want := []string{`{"a":1,"id":77}`, `{"a":2,"id":77}`}; !slices.Equal(slices.Compact(records), want) {
				t.Errorf("%q, then the rest: got %q", c.text[:cut], records)
			}
		}
	}
}

func TestResumeFromEveryCheckpoint(t *testing.T) {
	var long strings.Builder
	for i := range 30 {
		fmt.Fprintf(&long, "{\"a\":%d,\"b\":%q}\n", i, strings.Repeat("x", 20000))
	}
	for _, c := range []struct {
		settings Settings
		files    map[string]string
		items    int
	}{
		{Settings{Path: "*"}, map[string]string{
			"a.jsonl":    one + "\nbad\n" + two,
			"b.json":     "\uFEFF[\n " + one + ",\n {oops},\n " + two + ",",
			"c.csv":      "Title\n\na;b\n1;\"x\ny\"\n2;3;4\n5;6",
			"d.csv":      "\xff\xfea\x00\n\x001\x00\n\x002\x00",
			"e.jsonl":    long.String(),
			"f.jsonl.gz": gzipped(long.String()),
		}, 72},
		{Settings{Path: "*", Records: "r", Keep: []string{"id"}}, map[string]string{
			"a.json": `{"r":[{"a":1},{"a":2}],"id":1}{"x":1}{"r":[{"a":3}],"id":2}{"r":[{"a":4}`,
		}, 5},
	} {
		f := newFolder(t, c.settings)
		for name, text := range c.files {
			f.write(name, text)
		}
		whole, err := f.read()
		if err != nil || len(whole.items) != c.items || len(whole.marks) < c.items {
			t.Fatalf("%d items and %d marks, %v", len(whole.items), len(whole.marks), err)
		}
		for _, m := range whole.marks {
			f.saved = m.checkpoint
			if rest := f.expect(whole.items[m.items:]...); !slices.Equal(rest.places, whole.places[m.items:]) {
				t.Fatalf("after %d items, the places are %v", m.items, rest.places)
			}
		}
	}
}

func TestUnreadableFileIsReportedUntilFixed(t *testing.T) {
	f := newFolder(t, Settings{Path: "*"})
	f.write("a.csv", "a\nZo\xeb\n")
	f.write("b.jsonl.gz", strings.TrimSuffix(gzipped(one+"\n"+two+"\n"), "\x00"))
	f.write("c.pdf", "%PDF")
	f.must(os.Symlink("gone", "d.json"))
	f.write("e.json", three)
	for run, want := range [][]string{{one, three}, nil} {
		c, err := f.read()
		if !slices.Equal(c.items, want) || c.commits != 1-run {
			t.Errorf("run %d: got %q and %d commits", run, c.items, c.commits)
		}
		for _, word := range []string{"a.csv", "encoding", "b.jsonl.gz", "cut short", "c.pdf", "format", "d.json"} {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("run %d: %q is not in %v", run, word, err)
			}
		}
	}
	f.write("a.csv", "a\nZoë\n")
	f.write("b.jsonl.gz", gzipped(one+"\n"+two+"\n"))
	f.must(errors.Join(os.Remove("c.pdf"), os.Remove("d.json")))
	f.expect(`{"a":"Zoë"}`, two)
}

func TestOtherSettingsReadAgain(t *testing.T) {
	f := newFolder(t, Settings{Path: "a.csv"})
	f.write("a.csv", "a;b\n1,5;x\n")
	f.expect(`{"a":"1,5","b":"x"}`)
	f.configure(Settings{Path: "a.csv", DecimalMark: ",", Encoding: "Latin-1"})
	f.expect(`{"a":"1.5","b":"x"}`)
}

func TestCollectorFailureEndsTheRead(t *testing.T) {
	f := newFolder(t, Settings{Path: "*"})
	f.write("a.json", one)
	f.write("b.json", two)
	c := &collector{full: true}
	if err := f.source.Read(t.Context(), nil, c); !errors.Is(err, errFull) || c.commits > 0 || f.opened > 1 {
		t.Errorf("got %v after %d commits and %d files", err, c.commits, f.opened)
	}
}

func TestCheckpointIsCompact(t *testing.T) {
	c := checkpoint{pattern: 1, reading: 2, files: map[uint64]position{}}
	for i := range uint64(5000) {
		c.files[i] = position{stamp: 3, sent: 50 << 20, restart: 50<<20 - int64(i%3), length: 50 << 20, hash: i}
	}
	saved := c.encode()
	if back, err := decodeCheckpoint(saved); err != nil || len(saved) > 5000*27 || len(back.files) != 5000 || !maps.Equal(back.files, c.files) {
		t.Errorf("%d bytes, %v", len(saved), err)
	}
	if _, err := decodeCheckpoint(saved[:len(saved)-1]); err == nil {
		t.Error("a damaged checkpoint was taken")
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct {
		blamed   string
		settings Settings
	}{
		{"path", Settings{Path: "in/[a"}},
		{"format", Settings{Path: "a", Format: "xml"}},
		{"delimiter", Settings{Path: "a", Delimiter: "||"}},
		{"header_row", Settings{Path: "a", HeaderRow: -1}},
		{"encoding", Settings{Path: "a", Encoding: "ansi"}},
		{"decimal_mark", Settings{Path: "a", DecimalMark: ";"}},
		{"keep", Settings{Path: "a", Keep: []string{"id"}}},
		{"keep", Settings{Path: "a", Records: "p.r", Keep: []string{"p"}}},
		{"keep", Settings{Path: "a", Records: "r", Keep: []string{"x.id", "y.id"}}},
	} {
		var bad *sdk.SettingError
		if _, err := New(c.settings); !errors.As(err, &bad) || bad.Setting != c.blamed {
			t.Errorf("%+v: got %v", c.settings, err)
		}
	}
}

func TestLineThatIsStillBeingWrittenWaits(t *testing.T) {
	for name, parts := range map[string][]string{
		"a.csv":   {"a\n1\n2", "2\n", `{"a":"1"}`, `{"a":"22"}`},
		"b.csv":   {"a\n1\n\"2\n", "2\"\n", `{"a":"1"}`, `{"a":"2\n2"}`},
		"c.jsonl": {one + "\n" + `{"a":{"b":1}`, "}\n", one, `{"a":{"b":1}}`},
	} {
		f := newFolder(t, Settings{Path: name, Settle: time.Millisecond})
		f.write(name, parts[0])
		c := &collector{then: func() { f.write(name, parts[0]+parts[1]) }}
		if err := f.source.Read(t.Context(), nil, c); err != nil || !slices.Equal(c.items, parts[2:3]) {
			t.Fatalf("%s: got %q, %v", name, c.items, err)
		}
		f.saved = c.saved
		f.expect(parts[3])
	}
}

func TestRewriteAfterAKillSendsNoFragment(t *testing.T) {
	f := newFolder(t, Settings{Path: "a.jsonl"})
	f.write("a.jsonl", strings.Repeat(`{"a":"`+strings.Repeat("x", 9000)+"\"}\n", 4))
	whole, err := f.read()
	f.must(err)
	lines := slices.Repeat([]string{`{"a":{"b":1}}`}, 3000)
	f.write("a.jsonl", strings.Join(lines, "\n")+"\n")
	f.saved = whole.marks[1].checkpoint
	f.expect(lines...)
}

func TestTextIsReadOnceAndWhatIsLeftOutIsTold(t *testing.T) {
	for _, c := range []struct {
		settings      Settings
		text, warning string
		items, opened int
	}{
		{Settings{Path: "a.csv"}, "a,b\nx,12.50\nTotal,1\ny,2\n", "", 3, 1},
		{Settings{Path: "a.csv"}, "a,b\nx,1.250\ny,2.125\n", "", 2, 2},
		{Settings{Path: "a.csv"}, "a,b\nx,1\ny,2\nTotal,3\n", "a.csv: line 4 was left out", 2, 2},
		{Settings{Path: "a.csv", LoadTotals: true}, "a,b\nx,1\ny,2\nTotal,3\n", "", 3, 1},
		{Settings{Path: "a.csv"}, "a,b,c\nx,1,Oslo\ny,2,Rome\nTotal,3,Paris\n", "", 3, 1},
		{Settings{Path: "a.json", Records: "r", Keep: []string{"id"}}, `{"r":[{}]}{"r":[{}],"id":1}`, "", 2, 1},
		{Settings{Path: "a.json", Records: "r", Keep: []string{"id"}}, `{"r":[{}],"ID":1}`, "no envelope has id, which the setting `keep` names; the first has ID", 1, 1},
	} {
		f := newFolder(t, c.settings)
		f.write(c.settings.Path, c.text)
		var told string
		var got collector
		f.must(f.source.Read(sdk.WithWarnings(t.Context(), func(w sdk.Warning) { told += w.Text }), nil, &got))
		if len(got.items) != c.items || f.opened != c.opened || !strings.Contains(told, c.warning) || (told == "") != (c.warning == "") {
			t.Errorf("%q: got %q from %d openings, and the warning %q", c.text, got.items, f.opened, told)
		}
	}
}
