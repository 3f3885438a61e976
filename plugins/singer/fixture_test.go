package singer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

type settings = conformance.Settings

const (
	a, b, c = `{"id":"a"}`, `{"id":"b"}`, `{"id":"c"}`
	schema  = `{"type":"SCHEMA","stream":"orders","schema":{},"key_properties":["id"]}`
	catalog = `{
  "streams": [
    {"tap_stream_id": "shop-orders", "stream": "orders",
     "schema": {"properties": {"id": {"maximum": 9223372036854775807}, "total": {}, "costly": {}, "blob": {}, "updated": {}}},
     "metadata": [
       {"breadcrumb": [], "metadata": {"table-key-properties": ["id"]}},
       {"breadcrumb": ["properties", "id"], "metadata": {"inclusion": "automatic"}},
       {"breadcrumb": ["properties", "costly"], "metadata": {"selected-by-default": false}},
       {"breadcrumb": ["properties", "blob"], "metadata": {"inclusion": "unsupported"}}]},
    {"tap_stream_id": "shop-users", "stream": "users", "schema": {},
     "metadata": [{"breadcrumb": [], "metadata": {"selected": true, "forced-replication-method": "FULL_TABLE"}}]},
    {"tap_stream_id": "blog-users", "stream": "users", "schema": {}}
  ]
}`
)

func record(json string) string { return `{"type":"RECORD","stream":"orders","record":` + json + `}` }
func state(json string) string  { return `{"type":"STATE","value":` + json + `}` }

// fixture is a tap, and what a daemon would remember of it.
type fixture struct {
	testing.TB
	folder   string
	settings settings

	checkpoint []byte
	stored     []string
	commits    int
	onCommit   func()
	secrets    map[string]string
	warnings   []string
}

func newFixture(t testing.TB, sync ...string) *fixture {
	self, err := os.Executable()
	must(t, err)
	f := &fixture{TB: t, folder: t.TempDir(), secrets: map[string]string{}}
	f.settings = settings{"command": []string{self, "tap", f.folder}, "stream": "orders"}
	f.script("discover", catalog)
	f.script("sync", sync...)
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) script(name string, lines ...string) {
	must(f, os.WriteFile(filepath.Join(f.folder, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func (f *fixture) given() (given invocation) {
	text, err := os.ReadFile(filepath.Join(f.folder, "invocation"))
	must(f, err)
	must(f, json.Unmarshal(text, &given))
	return given
}

func (f *fixture) source(changes settings) (sdk.Source, error) {
	all := maps.Clone(f.settings)
	maps.Copy(all, changes)
	text, err := json.Marshal(all)
	must(f, err)
	return sdk.NewSource(New).New(text)
}

func (f *fixture) context() context.Context {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	f.Cleanup(cancel)
	return sdk.WithSecrets(sdk.WithWarnings(ctx, func(w sdk.Warning) { f.warnings = append(f.warnings, w.Text) }), f.secrets)
}

func (f *fixture) check(changes settings) error {
	source, err := f.source(changes)
	if err != nil {
		return err
	}
	return source.Check(f.context())
}

func (f *fixture) read(changes settings) error {
	source, err := f.source(changes)
	must(f, err)
	f.stored = nil
	return source.Read(f.context(), f.checkpoint, &sdktest.Collector{Stored: f.store})
}

func (f *fixture) wantStored(want ...string) {
	f.Helper()
	if !slices.Equal(f.stored, want) {
		f.Fatalf("stored\n%.300q\nwant\n%.300q", f.stored, want)
	}
}

func (f *fixture) expect(changes settings, want ...string) {
	f.Helper()
	must(f, f.read(changes))
	f.wantStored(want...)
}

func (f *fixture) wantFile(flag, want string) {
	f.Helper()
	if got := f.given().Files[flag]; got != want {
		f.Fatalf("the tap's %s was %s, want %s", flag, got, want)
	}
}

func wantError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("the error should say %q, but is: %v", word, err)
		}
	}
}

func (f *fixture) store(batch []sdktest.Item, checkpoint []byte) {
	for _, item := range batch {
		switch {
		case item.Deleted:
			item.Text = "delete " + item.Text
		case item.Reason != "" && len(item.Text) > 1000:
			item.Text = fmt.Sprintf("reject %d bytes: %s", len(item.Text), item.Reason)
		case item.Reason != "":
			item.Text = "reject " + item.Text
		}
		f.stored = append(f.stored, item.Text)
	}
	f.checkpoint = checkpoint
	if f.commits++; f.onCommit != nil {
		f.onCommit()
	}
}
