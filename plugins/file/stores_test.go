package file_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	filedestination "github.com/reprise-data/reprise/plugins/file/destination"
	filesource "github.com/reprise-data/reprise/plugins/file/source"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/conformance"
)

func configure[C any](t testing.TB, role *sdk.Role[C], settings conformance.Settings) (C, error) {
	text, err := json.Marshal(settings)
	must(t, err)
	connector, err := role.New(text)
	if err == nil {
		t.Cleanup(func() { any(connector).(io.Closer).Close() })
	}
	return connector, err
}

func newSource(t testing.TB, settings conformance.Settings) sdk.Source {
	s, err := configure(t, sdk.NewSource(filesource.New), settings)
	must(t, err)
	return s
}

func newDestination(t testing.TB, settings conformance.Settings) sdk.Destination {
	d, err := configure(t, sdk.NewDestination(filedestination.New, sdk.Abilities{}), settings)
	must(t, err)
	return d
}

// collected keeps records, and the last checkpoint that was committed.
type collected struct {
	sdk.Collector
	records []string
	origins []string
	saved   []byte
}

func (c *collected) Record(at sdk.Place, json []byte) error {
	c.records, c.origins = append(c.records, string(json)), slices.Compact(append(c.origins, at.Origin))
	return nil
}

func (c *collected) Reject(_ sdk.Place, _ []byte, reason string) error { return errors.New(reason) }
func (c *collected) Commit(checkpoint []byte) error                    { c.saved = checkpoint; return nil }
func (*collected) Mark(func() []byte) error                            { return nil }
func (*collected) Progress(int64, int64)                               {}

func readAll(t testing.TB, settings conformance.Settings) *collected {
	t.Helper()
	var c collected
	must(t, newSource(t, settings).Read(t.Context(), nil, &c))
	return &c
}

var texts = sdk.Table{Name: "t", Mode: column.Append, Columns: []column.Column{{Name: "a", Type: column.Type{Kind: column.String}}}}

func openTable(t testing.TB, settings conformance.Settings) (sdk.Writer, sdk.TableState) {
	t.Helper()
	w, state, err := newDestination(t, settings).Open(t.Context(), texts)
	must(t, err)
	return w, state
}

func commit(ctx context.Context, w sdk.Writer, number int64, values ...string) error {
	rows := array.NewRecordBuilder(memory.DefaultAllocator, column.Schema(texts.Columns))
	rows.Field(0).(*array.StringBuilder).AppendValues(values, nil)
	return w.Write(ctx, sdk.Commit{Store: "s", Number: number}, func(yield func(sdk.Batch, error) bool) { yield(sdk.Batch{Rows: rows.NewRecordBatch()}, nil) })
}

// delivered returns the values of a table's files, in name order.
func delivered(t testing.TB, p place, dir string) string {
	var all string
	files := p.under(t, dir+"/t")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all += strings.Trim(files[name], "{\"a:}\n")
	}
	return all
}

func wantBlame(t *testing.T, err error, setting, words string) {
	t.Helper()
	if bad, ok := errors.AsType[*sdk.SettingError](err); !ok || sdk.IsRetryable(err) || bad.Setting != setting || !strings.Contains(bad.Reason, words) {
		t.Errorf("got %v, want %s to be blamed with %q", err, setting, words)
	}
}

func patterns(t *testing.T, p place) {
	const odd = "g/a b+c&é%41 [1].json"
	for _, name := range []string{odd, "g/b.json", "g/c.txt", "g/.d.json", "g/~$e.json", "g/x/f.json", "g/x/y/g.json", "g/.z/h.json", "g2/i.json"} {
		p.put(t, name, "{}\n")
	}
	for pattern, want := range map[string][]string{
		"g/*.json":    {odd, "g/b.json"},
		"g/**/*.json": {odd, "g/b.json", "g/x/f.json", "g/x/y/g.json"},
		"g*/{b,i}.*":  {"g/b.json", "g2/i.json"},
		"g/*/?.json":  {"g/x/f.json"},
		"g/.z/*":      {"g/.z/h.json"},
		"g/b.json":    {"g/b.json"},
		odd:           {odd},
	} {
		c := readAll(t, p.at(pattern))
		if got := strings.Split(strings.ReplaceAll(strings.Join(c.origins, "|"), p.root, ""), "|"); !slices.Equal(got, want) {
			t.Errorf("%s matched %q, want %q", pattern, got, want)
		}
		idle := collected{}
		if err := newSource(t, p.at(pattern)).Read(t.Context(), c.saved, &idle); err != nil || idle.records != nil || idle.saved != nil {
			t.Errorf("%s: an idle read gave %q, %v", pattern, idle.records, err)
		}
	}
	for _, pattern := range []string{"g/*.csv", "g/none.json", "none/*", "g"} {
		wantBlame(t, newSource(t, p.at(pattern)).Check(t.Context()), "path", pattern)
	}
}

// roundTrip writes files of several parts, and reads them back.
func roundTrip(t *testing.T, p place) {
	values := make([]string, 2500)
	for i := range values {
		values[i] = fmt.Sprintf("%04000d", i)
	}
	for _, format := range []string{"csv", "parquet"} {
		w, _ := openTable(t, p.at("trip "+format+"/", "format", format))
		must(t, commit(t.Context(), w, 1, values...))
		got := readAll(t, p.at("trip "+format+"/t/*")).records
		if !slices.EqualFunc(got, values, func(record, value string) bool { return record == `{"a":"`+value+`"}` }) {
			t.Errorf("%s: the %d records are not the %d rows", format, len(got), len(values))
		}
	}
}

// through returns the place behind a proxy, which may pass each request on.
func through(t *testing.T, p place, handle func(w http.ResponseWriter, r *http.Request, pass http.Handler)) place {
	target, err := url.Parse(p.settings["endpoint"].(string))
	must(t, err)
	pass := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, pass) }))
	t.Cleanup(server.Close)
	p.settings = maps.Clone(p.settings)
	p.settings["endpoint"] = server.URL
	return p
}

// brokenDownloads cuts the first download short, and then may replace its object.
func brokenDownloads(t *testing.T, p place) {
	old, renewed := strings.Repeat(`{"a":"old"}`+"\n", 5000), strings.Repeat(`{"a":"new"}`+"\n", 5000)
	for _, last := range []string{old, renewed} {
		p.put(t, "cut/a.jsonl", old)
		var cut atomic.Bool
		flaky := through(t, p, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if !strings.HasSuffix(r.URL.Path, ".jsonl") || cut.Swap(true) {
				pass.ServeHTTP(w, r)
				return
			}
			p.put(t, "cut/a.jsonl", last)
			w.Header().Set("Content-Length", fmt.Sprint(len(old)))
			_, _ = io.WriteString(w, old[:30007]) // within a value
		})
		got := strings.Join(readAll(t, flaky.at("cut/*")).records, "\n") + "\n"
		before, whole := strings.CutSuffix(got, last)
		if !whole || !strings.HasPrefix(old, before) || (before == "") != (last == old) {
			t.Errorf("got %d bytes, which end with all of the last version: %t", len(got), whole)
		}
	}
}

// lostReplies loses the first reply to every request that changes something, and
// takes files away as they appear.
func lostReplies(t *testing.T, p place) {
	var (
		requests atomic.Int32
		taken    atomic.Value
	)
	taken.Store("")
	flaky := through(t, p, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead || requests.Add(1)%2 == 0 {
			pass.ServeHTTP(w, r)
			return
		}
		pass.ServeHTTP(httptest.NewRecorder(), r)
		taken.Store(taken.Load().(string) + delivered(t, p, "lost"))
		p.remove(t, "lost/t")
		fail(w, http.StatusServiceUnavailable, "SlowDown")
	})
	w, _ := openTable(t, flaky.at("lost"))
	must(t, errors.Join(commit(t.Context(), w, 1, "1"), commit(t.Context(), w, 2, "2")))
	_, state := openTable(t, p.at("lost"))
	if left := delivered(t, p, "lost"); taken.Load() != "12" || left != "" || state.Last.Number != 2 {
		t.Errorf("took %q and left %q, with %+v", taken.Load(), left, state)
	}
}

// slowWriter is overtaken just before it saves its state, by a rival that either
// keeps that name or has already removed it.
func slowWriter(t *testing.T, p place) {
	for dir, want := range map[string]string{"slow-a": "", "slow-b": "r"} {
		var armed atomic.Bool
		slow := through(t, p, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".json") && armed.Swap(false) {
				if rival, _ := openTable(t, p.at(dir)); want != "" {
					must(t, commit(t.Context(), rival, 1, want))
				}
			}
			pass.ServeHTTP(w, r)
		})
		w, _ := openTable(t, slow.at(dir))
		armed.Store(true)
		if err := commit(t.Context(), w, 1, "s"); !errors.Is(err, sdk.ErrFenced) {
			t.Errorf("got %v", err)
		}
		if _, state := openTable(t, p.at(dir)); delivered(t, p, dir) != want || state.Last.Number != int64(len(want)) {
			t.Errorf("got %q with %+v, want %q", delivered(t, p, dir), state, want)
		}
	}
}

func TestCommitThatWasNotPublished(t *testing.T) {
	p, g := startFakeGCS(t)
	flaky := through(t, p, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			fail(w, http.StatusOK, "InternalError")
		} else {
			pass.ServeHTTP(w, r)
		}
	})
	for dir, want := range map[string]string{"soon": "1", "late": ""} {
		w, _ := openTable(t, flaky.at(dir))
		if err := commit(t.Context(), w, 1, "1"); !sdk.IsRetryable(err) {
			t.Fatalf("got %v", err)
		}
		if dir == "late" { // years on, a rule of the bucket has cleared the upload away
			for name, state := range p.under(t, "late/.reprise/t") {
				p.put(t, "late/.reprise/t/"+name, strings.ReplaceAll(state, fmt.Sprint(`"newest":"`, time.Now().UTC().Year()), `"newest":"2020`))
			}
			g.do(func() { clear(g.uploads) })
		}
		if _, state := openTable(t, p.at(dir)); delivered(t, p, dir) != want || state.Last.Number != int64(len(want)) {
			t.Errorf("%s: got %q with %+v", dir, delivered(t, p, dir), state)
		}
	}
}

func TestObjectThatIsStoredPacked(t *testing.T) {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, "a\n1\n")
	must(t, errors.Join(err, w.Close()))
	p := newFakeGCS(t)
	p.put(t, "a.csv", packed.String())
	if got := readAll(t, p.at("a.csv")).records; !slices.Equal(got, []string{`{"a":"1"}`}) {
		t.Errorf("got %q", got)
	}
}

// The credentials are in files, which the libraries look at before any address.
func TestDefaultCredentials(t *testing.T) {
	dir, gcs := t.TempDir(), newFakeGCS(t)
	must(t, os.WriteFile(filepath.Join(dir, "key.json"), []byte(gcs.settings["credentials"].(string)), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "aws"), []byte("[t]\naws_access_key_id=from-file\naws_secret_access_key=x\n"), 0o600))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(dir, "key.json"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "aws"))
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "t")
	gcs.put(t, "a.json", "{}")
	must(t, newSource(t, gcs.at("*", "credentials", nil, "auth", "default")).Check(t.Context()))

	var signed atomic.Value
	s3 := through(t, gcs, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		signed.Store(r.Header.Get("Authorization"))
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.Header().Set("Location", "/elsewhere")
		fail(w, http.StatusMovedPermanently, "PermanentRedirect")
	})
	for auth, want := range map[string]string{"default": "AWS4-HMAC-SHA256 Credential=from-file", "none": ""} {
		err := newSource(t, s3.at("", "path", "s3://data/*", "credentials", nil, "auth", auth)).Check(t.Context())
		wantBlame(t, err, "region", "eu-west-1")
		if got, _, _ := strings.Cut(signed.Load().(string), "/"); got != want {
			t.Errorf("auth = %q signed with %q", auth, got)
		}
	}
}

func TestSilentServers(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	for _, settings := range []conformance.Settings{
		{"path": "s3://data/*", "endpoint": "http://" + silent.Addr().String(), "auth": "none"},
		{"path": "sftp://u@" + silent.Addr().String() + "/*", "password": "x", "host_key": newSSHKey(t, false).public},
	} {
		settings["timeout"] = "50ms"
		if err := newSource(t, settings).Read(t.Context(), nil, &collected{}); !sdk.IsRetryable(err) {
			t.Errorf("%s: got %v", settings["path"], err)
		}
	}
}

func TestSettingsOfStores(t *testing.T) {
	type set = conformance.Settings
	key, other := newSSHKey(t, false).public, newSSHKey(t, false).public
	for _, c := range []struct {
		settings      set
		blamed, words string
	}{
		{set{"path": "ftp://127.0.0.1/a"}, "path", "sftp://"},
		{set{"path": "s3:///a"}, "path", "bucket"},
		{set{"path": "s3://b/a"}, "access_key_id", `auth = "default"`},
		{set{"path": "s3://b/a", "access_key_id": "k"}, "secret_access_key", "needed"},
		{set{"path": "s3://b/a", "auth": "default", "access_key_id": "k"}, "access_key_id", "not used"},
		{set{"path": "s3://b/a", "auth": "none", "region": "a.example/"}, "region", "eu-west-1"},
		{set{"path": "s3://b/a", "auth": "none", "endpoint": "127.0.0.1:9000"}, "endpoint", "https://"},
		{set{"path": "b/a", "region": "eu-west-1"}, "region", "s3://"},
		{set{"path": "gs://b/a"}, "credentials", `auth = "default"`},
		{set{"path": "gs://b/a", "endpoint": "http://objects.example"}, "endpoint", "https://"},
		{set{"path": "sftp://127.0.0.1/a"}, "path", "user"},
		{set{"path": "sftp://u:hunter2@127.0.0.1/a"}, "path", "password"},
		{set{"path": "sftp://u@127.0.0.1/a", "password": "x"}, "host_key", "ssh-keyscan"},
		{set{"path": "sftp://u@127.0.0.1/a", "password": "x", "host_key": "*"}, "host_key", "fingerprint"},
		{set{"path": "sftp://u@127.0.0.1/a", "password": "x", "host_key": "a " + key + "\nb " + other}, "host_key", "several hosts"},
		{set{"path": "sftp://u@127.0.0.1/a", "host_key": key}, "private_key", "password"},
		{set{"path": "sftp://u@127.0.0.1/a", "host_key": key, "private_key": "id_rsa"}, "private_key", "file("},
	} {
		_, err := configure(t, sdk.NewSource(filesource.New), c.settings)
		if wantBlame(t, err, c.blamed, c.words); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the password is in %v", err)
		}
	}
}
