package conformance

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// TestKit passes, unless TestFlawsAreFound has started it with a flaw.
func TestKit(t *testing.T) {
	binary := os.Getenv("FLAWED_BINARY")
	if binary == "" {
		binary = Build(t, "testdata/flawed")
	}
	dir := t.TempDir()
	path := func(table string) string { return filepath.Join(dir, hex.EncodeToString([]byte(table))) }
	settings := Settings{"flaw": os.Getenv("FLAW"), "dir": dir, "token": "the-right-token"}
	mistakes := Mistakes{Bad: Settings{"limit": -1}, Denied: Settings{"token": "a-wrong-token"}}

	t.Run("source", Source{
		Binary: binary, Settings: settings, Mistakes: mistakes, Idle: Settings{"idle": true},
		Records: []string{`{"id":5}`, `{"id":1} {"id":2}`, `{"id": 3.0}`, `{"id":4}`},
	}.Test)
	t.Run("destination", Destination{
		Binary: binary, Settings: settings, Mistakes: mistakes, Limits: NoNUL,
		Read: func(t *testing.T, table sdk.Table) (rows []string) {
			text, err := os.ReadFile(path(table.Name))
			must(t, err)
			var stored struct{ Rows []json.RawMessage }
			must(t, json.Unmarshal(text, &stored))
			for _, row := range stored.Rows {
				rows = append(rows, string(row))
			}
			return rows
		},
		Drop: func(t *testing.T, table string) { must(t, os.RemoveAll(path(table))) },
	}.Test)
}

func TestFlawsAreFound(t *testing.T) {
	binary := Build(t, "testdata/flawed")
	for _, c := range []struct{ flaw, test, complaint string }{
		{"ignores cancelling", "source/cancel_while_idle", "has not returned"},
		{"follows for ever", "source/follow", "has not returned"},
		{"warns with a saved secret", "source/first_read", `the secret "session" appears`},
		{"never commits", "source/first_read", "must end with Commit"},
		{"skips a record", "source/resume", `missing: record {"id":4}`},
		{"leaks a secret", "source/secrets", `the secret "token" appears`},
		{"prints a secret", "destination/check", `the secret "token" appears`},
		{"blames no setting", "source/bad_settings", `"limit" is bad`},
		{"ignores the fence", "destination/fenced_writer", "must return sdk.ErrFenced"},
		{"doubles a repeated commit", "destination/repeated_commit", "should hold 41 rows and holds 103"},
		{"loses digits", "destination/types", "missing: a_integer = 9223372036854775807"},
		{"commits what was abandoned", "destination/abandoned_commit", `scid = "abandoned"`},
		{"forgets when killed", "destination/kill", "Open says that the last commit is"},
		{"overwrites history", "destination/history", "should hold 4 rows and holds 3"},
		{"miscounts refused rows", "destination/refused_row", "must name row 2"},
		{"keeps the ID", "destination/dropped_table", "needs a new ID"},
		{"folds case", "destination/letter_case", "should have an ID, no commit and no rows"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			t.Parallel()
			kit := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestKit/"+c.test)
			kit.Env = append(os.Environ(), "FLAW="+c.flaw, "FLAWED_BINARY="+binary)
			output, err := kit.CombinedOutput()
			if said := string(output); err == nil || !strings.Contains(said, "--- FAIL: TestKit/"+c.test) || !strings.Contains(said, c.complaint) {
				t.Errorf("the kit should fail with %q, but ended with %v:\n%s", c.complaint, err, said)
			}
			if strings.Contains(string(output), "-token") {
				t.Errorf("the kit printed a secret:\n%s", output)
			}
		})
	}
}

func TestFormsOfAValue(t *testing.T) {
	for _, c := range []struct {
		kind        column.Kind
		same, other []string
	}{
		{column.Decimal, []string{`0.50`, `".5"`, `5e-1`}, []string{`0.50000000000000000001`, `null`}},
		{column.Boolean, []string{`true`, `"t"`, `1`}, []string{`false`, `null`}},
		{column.String, []string{`"1"`}, []string{`1`, `"1 "`}},
		{column.Timestamp, []string{`"2025-01-01T00:00:00.5Z"`, `"2025-01-01 02:00:00.500+02"`, `"2024-12-31T23:30:00.5-00:30"`}, []string{`"2025-01-01T00:00:00Z"`}},
		{column.JSON, []string{`{"a":1,"b":2}`, `"{\"b\": 2.0, \"a\": 1}"`}, []string{`{"a":1}`, `{"a":"1","b":2}`}},
		{column.Point, []string{
			`"POINT (1 2)"`, `{"type":"Point","coordinates":[1,2]}`, `"{\"type\":\"Point\",\"coordinates\":[1,2]}"`,
			`"0101000000000000000000F03F0000000000000040"`, `"0101000020E6100000000000000000F03F0000000000000040"`, `"AQEAAAAAAAAAAADwPwAAAAAAAABA"`,
		}, []string{`"POINT(2 1)"`, `"MULTIPOINT(1 2)"`, `null`}},
		{column.GeometryCollection, []string{
			`"GEOMETRYCOLLECTION (MULTIPOINT (1 2, 3 4), POLYGON ((0 0, 1 0, 1 1, 0 0)))"`, `"GEOMETRYCOLLECTION(MULTIPOINT((1 2),(3 4)),POLYGON((0 0,1 0,1 1,0 0)))"`,
		}, []string{`"GEOMETRYCOLLECTION (MULTIPOINT (1 2, 3 4))"`, `"GEOMETRYCOLLECTION EMPTY"`}},
	} {
		one := func(text string) string { return spell(form{}.of(column.Type{Kind: c.kind}, decode([]byte(text)))) }
		for i, text := range append(c.same, c.other...) {
			if same := one(text) == one(c.same[0]); same != (i < len(c.same)) {
				t.Errorf("%s: %s is read as %s, and %s as %s", c.kind, text, one(text), c.same[0], one(c.same[0]))
			}
		}
	}
}
