package singer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	const deletion = `{"id":0,"_sdc_deleted_at":"2025-01-31T10:00:00Z"}`
	script, records := []string{schema, record(deletion)}, []string(nil)
	for i := range 12 {
		records = append(records, fmt.Sprintf(`{"id":%d}`, i))
		if script = append(script, record(records[i])); i%3 == 2 {
			script = append(script, state(fmt.Sprint(i)))
		}
	}
	f := newFixture(t, script...)
	f.settings["tap_config"], f.settings["secrets"] = `{"auth": {"id": "the client's ID"}}`, map[string]string{"token": "the right token"}
	conformance.Source{
		Binary:   daemontest.Plugin(t, "singer"),
		Settings: f.settings,
		Mistakes: conformance.Mistakes{
			Bad:    settings{"command": "./no-such-tap", "stream": "Orders", "tap_config": "settings.json", "fields": "blob", "replication_key": "x", "timeout": "0s"},
			Denied: settings{"secrets": map[string]string{"token": "the wrong token"}},
		},
		Records:   records,
		Deletions: []string{deletion},
		Add:       func(*testing.T) []string { f.script("sync", append(script, record(a))...); return []string{a} },
		Idle:      newFixture(t, "!sleep 100s").settings,
	}.Test(t)
}

func TestStateIsTheCheckpoint(t *testing.T) {
	const bookmark = `{"bookmarks":{"orders":{"id":12345678901234567890.10}}}`
	f := newFixture(t, schema, record(a), state(`{"n": 1}`), record(b), state(bookmark), state("null"))
	f.expect(nil, a, b)
	f.wantFile("state", "")

	f.script("sync", schema, state(strings.ReplaceAll(bookmark, ":", ": ")))
	commits := f.commits
	f.expect(nil)
	if f.wantFile("state", bookmark); f.commits != commits {
		t.Error("an idle read has committed")
	}

	f.script("sync", record(c))
	f.expect(nil, c)
	f.expect(nil, c)
	f.wantFile("state", bookmark)
	f.expect(settings{"secrets": settings{"token": "renewed"}}, c)
	f.wantFile("state", bookmark)
	f.expect(settings{"tap_config": `{"account": 2}`}, c)
	f.wantFile("state", "")

	f.script("sync", state(bookmark), schema)
	f.expect(nil)
	f.script("sync", `{"type":"RECORD","stream":"users","record":{}}`)
	f.expect(settings{"stream": "blog-users"}, "{}")
	f.wantFile("state", "")
}

func TestMessages(t *testing.T) {
	const exact = `{"id": 9007199254740993, "price": 1234567890123456789.10, "e": 1E+400, "z": "\u00e9"}`
	const deleted, nested = `{"id":1,"_sdc_deleted_at":"2025-01-31"}`, `{"x":{"_sdc_deleted_at":"2025-01-31"}}`
	nan, glued, nameless := record(`{"n":NaN}`), record(a)+record(b), `{"type":"RECORD","record":{}}`
	unordered := `{"record":{"n":NaN},"type":"RECORD","stream":"orders"}`
	var script, want []string
	for _, test := range [][2]string{
		{record(exact), exact},
		{`{"record": {"id":"a"}, "stream": "\u006frders", "type": "record", "version": 1}` + "\r", a},
		{`{"type":"RECORD","stream":"shop-orders","record":{"id":"b"}}`, b},
		{`{"type":"RECORD","stream":"users","record":{}}`},
		{`{"type":"RECORD","stream":"users","record":{"n":NaN}}`},
		{record(deleted), "delete " + deleted},
		{record(`{"_sdc_deleted_at":null}`), `{"_sdc_deleted_at":null}`},
		{record(`{"_sdc_deleted_at":""}`), `{"_sdc_deleted_at":""}`},
		{record(nested), nested},
		{""},
		{"INFO starting {sync}"},
		{`{"level":"info"}`},
		{`[1]`},
		{`{"type":"ACTIVATE_VERSION","stream":"orders","version":1}`},
		{"Loading..." + record(c), c},
		{nan, "reject " + nan},
		{glued, "reject " + glued},
		{schema + record(a), "reject " + schema + record(a)},
		{nameless, "reject " + nameless},
		{unordered, "reject " + unordered},
		{"!print " + record(a), a}, // the last line needs no end
	} {
		if script = append(script, test[0]); test[1] != "" {
			want = append(want, test[1])
		}
	}
	newFixture(t, script...).expect(nil, want...)
}

func TestLongLines(t *testing.T) {
	sized := func(bytes int) string { return `{"t":"` + strings.Repeat("x", bytes-8) + `"}` }
	largest := sized(sdk.MaxRecordBytes)
	f := newFixture(t, record(largest), record(sized(sdk.MaxRecordBytes+1<<20)), strings.Repeat("noise", 100_000), record(a))
	f.expect(nil, largest, "reject 65536 bytes: the record is over the limit of 16 MiB", a)
}

func TestAFailureKeepsWhatTheLastStateCovers(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		ending []string
		says   string
	}{
		"exit":             {[]string{"!print " + record(c)[:50], "!fail"}, "failed (exit status 3)"},
		"hang":             {[]string{"!sleep 100s"}, "printed nothing for 1s"},
		"hang when done":   {[]string{"!close", "!sleep 100s"}, "printed nothing for 1s"},
		"batch files":      {[]string{"!sleep 100ms", `{"type":"BATCH","stream":"orders","manifest":[]}`, state("2")}, "batch_config"},
		"unreadable state": {[]string{"!sleep 100ms", state("NaN")}, "state that is not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, append([]string{"!stderr CRITICAL page 2", record(a), state("1"), record(b)}, test.ending...)...)
			timeout := map[bool]string{true: "1s", false: "1m"}[strings.HasPrefix(name, "hang")]
			wantError(t, f.read(settings{"timeout": timeout, "catalog_flag": "none"}), test.says, "\n  CRITICAL page 2")
			f.wantStored(a, b)
			f.script("sync", record(a), state("1"), record(b), record(c))
			f.expect(nil, b, c)
		})
	}
}

func TestAFailureBeforeTheFirstRecord(t *testing.T) {
	var script []string
	for i := range 100 {
		script = append(script, fmt.Sprint("!stderr line ", i))
	}
	f := newFixture(t, append(script, "!fail")...)
	err := f.read(nil)
	if wantError(t, err, "line 85", "line 99"); strings.Contains(err.Error(), "line 84") || f.commits > 0 {
		t.Errorf("%d commits, and the error: %v", f.commits, err)
	}
}

func TestLoggingAndWaitingForTheDaemonAreNoHang(t *testing.T) {
	t.Parallel()
	polling := slices.Repeat([]string{"!stderr waiting for the report", "!sleep 100ms"}, 20)
	f := newFixture(t, slices.Concat([]string{record(a)}, polling, []string{"!sleep 1s", record(b)})...)
	f.onCommit = func() { f.onCommit = nil; time.Sleep(2500 * time.Millisecond) }
	f.expect(settings{"timeout": "900ms", "catalog_flag": "none"}, a, b)
}

func TestASlowTapIsCommittedAsItGoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, record(a), state("1"), "!sleep 100s")
	source, err := f.source(nil)
	must(t, err)
	ctx, cancel := context.WithCancel(f.context())
	f.onCommit = cancel
	if err := source.Read(ctx, nil, &sdktest.Collector{Stored: f.store}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the read ended with %v", err)
	}
	f.wantStored(a)
}

func TestNoStateIsKeptUntilTheTapNamesTheStream(t *testing.T) {
	f := newFixture(t, `{"type":"RECORD","stream":"ORDERS","record":{}}`, state("1"))
	wantError(t, f.read(nil), `nothing for "orders", only for ORDERS`)
	f.script("sync", "!stderr INFO No properties were selected", state("1"))
	f.expect(nil)
	if len(f.checkpoint) > 0 || len(f.warnings) != 1 {
		t.Fatalf("the checkpoint is %s, and the warnings are %q", f.checkpoint, f.warnings)
	}
	wantError(t, errors.New(f.warnings[0]), "catalog_flag", "No properties were selected")
}

// selection spells what a catalog asks for.
func selection(t *testing.T, catalog string) string {
	var decoded object
	must(t, decodeObject([]byte(catalog), &decoded))
	var words []string
	for _, stream := range objects(decoded["streams"]) {
		own, fields := metadata(stream)
		if own["selected"] != true {
			continue
		}
		words = append(words, text(stream, "tap_stream_id"), text(own, "replication-method"), text(own, "replication-key"), text(stream, "replication_key"))
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if fields[name]["selected"] == true {
				words = append(words, "+"+name)
			}
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestSelection(t *testing.T) {
	f := newFixture(t)
	f.script("discover", "INFO discovering", `{"level": "info"}`, catalog, "INFO done")
	for want, changes := range map[string]settings{
		"shop-orders FULL_TABLE +id +total +updated":           nil,
		"shop-orders FULL_TABLE +costly +id":                   {"fields": "costly"},
		"shop-orders INCREMENTAL updated updated +id +updated": {"fields": "id", "replication_key": "updated"},
		"shop-orders LOG_BASED +id +total +updated":            {"replication_method": "log_based"},
		"blog-users FULL_TABLE":                                {"stream": "blog-users"},
	} {
		f.expect(changes)
		passed := f.given().Files["catalog"]
		if got := selection(t, passed); got != want || !strings.Contains(passed, "9223372036854775807") {
			t.Errorf("selected %q, want %q, in %s", got, want, passed)
		}
	}
	wantError(t, f.check(settings{"stream": "order"}), "it has blog-users, shop-orders, shop-users")
	wantError(t, f.check(settings{"stream": "users"}), "choose one of blog-users, shop-users")
	wantError(t, f.check(settings{"stream": "shop-users", "replication_method": "INCREMENTAL"}), "only as FULL_TABLE")
	wantError(t, f.check(settings{"fields": "blob"}), "it has costly, id, total, updated")
}

func TestOtherWaysToPassACatalog(t *testing.T) {
	f := newFixture(t, record(a))
	f.expect(settings{"catalog_flag": "properties"}, a)
	if f.wantFile("catalog", ""); !strings.HasPrefix(selection(t, f.given().Files["properties"]), "shop-orders") {
		t.Error("the stream is not selected in --properties")
	}
	f.script("discover", "usage: tap --config CONFIG")
	wantError(t, f.check(nil), "no catalog", "catalog_flag")
	f.expect(settings{"catalog_flag": "none"}, a)
	f.wantFile("catalog", "")
	const own = `{"streams":[{"tap_stream_id":"orders"}]}`
	f.expect(settings{"catalog": own}, a)
	f.wantFile("catalog", own)
	wantError(t, f.check(settings{"catalog": own, "fields": "id"}), "only to a discovered catalog")
}

func TestTheTapGetsItsConfigInPrivate(t *testing.T) {
	f := newFixture(t, schema)
	const note = `$(echo a); "b" *`
	f.expect(settings{
		"command":    append(f.settings["command"].([]string), "--note", note),
		"tap_config": "\ufeff" + `{"accounts": [{"id": 12345678901234567890}], "token": "replaced"}`,
		"secrets":    map[string]string{"token": `a "quoted" token`},
		"env":        map[string]string{"TAP_VARIABLE": "set"},
	})
	f.wantFile("config", `{"accounts":[{"id":12345678901234567890}],"token":"a \"quoted\" token"}`)
	if given := f.given(); given.Arguments[1] != note || given.Variable != "set" || fmt.Sprint(given.Modes) != "[drwx------ -rw-------]" {
		t.Errorf("the tap was given %+v", given)
	}
	wantError(t, f.check(settings{"command": "python3 tap.py"}), "each argument")
}

func TestNoValueOfTheConfigReachesAnError(t *testing.T) {
	f := newFixture(t, `!config {"token": "rotated-hush"}`, "!stderr GET /?key=hush+%26+hush failed with url-hush, 90817263, inner-hush and rotated-hush", "!fail")
	f.settings["tap_config"] = `{"auth": [{"key": "hush & hush", "pin": 90817263}], "url": "db://user:url-hush@host", "account": "{\"key\": \"inner-hush\"}"}`
	wantError(t, f.read(nil), "GET /?key=[secret] failed with [secret], [secret], [secret] and [secret]")
	if err := f.check(settings{"tap_config": `{"key": hush}`}); err == nil || strings.Contains(err.Error(), "'h'") {
		t.Errorf("the error is %v", err)
	}
}

func TestWhatTheTapWritesToItsConfigIsKept(t *testing.T) {
	f := newFixture(t, `!config {"access":"a3","refresh":"r3","since":2020}`, "!fail")
	f.settings["tap_config"] = `{"refresh": "r1", "since": 2020}`
	f.script("discover", `!config {"refresh":"r2","since":2020}`, catalog)
	must(t, f.check(nil))
	f.script("discover", catalog)
	wantError(t, f.read(nil), "failed")
	f.wantFile("config", `{"refresh":"r2","since":2020}`)

	for given, want := range map[string]string{
		`{"refresh": "r1", "since": 2020}`:  `{"access":"a3","refresh":"r3","since":2020}`,
		`{"refresh": "r1", "since": 2021}`:  `{"refresh":"r3","since":2021}`,
		`{"refresh": "new", "since": 2020}`: `{"refresh":"new","since":2020}`,
	} {
		must(t, f.check(settings{"tap_config": given}))
		f.wantFile("config", want)
	}
}

// BenchmarkRead includes discovery, and the work of a tap that only prints.
func BenchmarkRead(bench *testing.B) {
	for name, count := range map[string]int{"small": 100, "large": 200_000} {
		bench.Run(name, func(bench *testing.B) {
			script, size := []string{schema}, 0
			for i := range count {
				line := record(fmt.Sprintf(`{"id":%d,"email":"buyer%d@example.com","lines":[%s{}]}`, i, i, strings.Repeat(`{"sku":"A-100","price":19.90,"quantity":2},`, 10)))
				if script, size = append(script, line), size+len(line); i%100 == 99 {
					script = append(script, state(fmt.Sprint(i)))
				}
			}
			f := newFixture(bench, script...)
			source, err := f.source(nil)
			must(bench, err)
			bench.SetBytes(int64(size))
			for bench.Loop() {
				out := new(sdktest.Collector)
				if must(bench, source.Read(f.context(), nil, out)); out.Count != count {
					bench.Fatalf("read %d records of %d", out.Count, count)
				}
			}
			bench.ReportMetric(float64(count*bench.N)/bench.Elapsed().Seconds(), "records/s")
		})
	}
}
