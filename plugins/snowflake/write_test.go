package snowflake

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/plugins/internal/parquetfile"
	"github.com/reprise-data/reprise/plugins/snowflake/internal/fake"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// verbs returns the first word of each statement.
func verbs(steps []string) (words []string) {
	for _, step := range steps {
		if step != fake.SignIn && step != fake.SignOut {
			words = append(words, strings.Fields(step)[0])
		}
	}
	return words
}

func TestStatementsPerCommit(t *testing.T) {
	a := newAccount(t)
	o := a.open(table("orders", col("n", integer)))
	rows, replacing := o.batch(`{"scid":"a"}`, ""), o.batch(`{"scid":"a"}`, `{"scid":"a"}`)
	for _, c := range []struct {
		batches []sdk.Batch
		want    string
	}{
		{[]sdk.Batch{rows}, "CREATE PUT CREATE COPY DESCRIBE BEGIN UPDATE INSERT COMMIT"},
		{[]sdk.Batch{replacing}, "CREATE PUT PUT CREATE COPY DESCRIBE BEGIN UPDATE DELETE INSERT COMMIT"},
		{slices.Repeat([]sdk.Batch{replacing}, 500), "CREATE PUT PUT CREATE COPY DESCRIBE BEGIN UPDATE DELETE INSERT COMMIT"},
		{nil, "DESCRIBE BEGIN UPDATE COMMIT"},
	} {
		before := len(a.Steps())
		check(t, o.commit(c.batches...))
		if got := strings.Join(verbs(a.Steps()[before:]), " "); got != c.want {
			t.Errorf("a commit of %d batches sent %s, want %s", len(c.batches), got, c.want)
		}
		// With no session there is nothing to keep alive, so an idle output sends nothing.
		if a.Sessions() != 0 {
			t.Errorf("%d sessions outlived the commit", a.Sessions())
		}
	}
}

func TestALargeCommitIsSeveralFilesAndLeavesNone(t *testing.T) {
	a := newAccount(t)
	scratch := filepath.Join(t.TempDir(), "it's here")
	leftover, recent := filepath.Join(scratch, scratchPrefix+"1"), filepath.Join(scratch, scratchPrefix+"2")
	check(t, os.MkdirAll(leftover, 0o700))
	check(t, os.MkdirAll(recent, 0o700))
	check(t, os.Chtimes(leftover, time.Time{}, time.Now().Add(-25*time.Hour)))
	t.Setenv("TMPDIR", scratch)

	o := a.open(table("notes", col("note", text)))
	const count = parquetfile.GroupBytes>>20 + 2
	check(t, o.commit(slices.Repeat([]sdk.Batch{o.batch(`{"scid":"a","note":"`+strings.Repeat("x", 1<<20)+`"}`, "")}, count)...))
	a.want(`SELECT count(*), min(length(NOTE)) FROM @"NOTES"`, fmt.Sprint(count, "|", 1<<20))
	if puts := strings.Count(strings.Join(verbs(a.Steps()), " "), "PUT"); puts != 2 {
		t.Errorf("there were %d uploads, want 2", puts)
	}
	if left, _ := filepath.Glob(filepath.Join(scratch, "*")); !slices.Equal(left, []string{recent}) {
		t.Errorf("the scratch folder holds %q", left)
	}
}

func TestRowsThatBreakTheTablesRulesAreNamed(t *testing.T) {
	a := newAccount(t)
	a.sql(`CREATE TABLE @"MINE" (CODE VARCHAR(3) NOT NULL, SMALL NUMBER(2,0), DETAILS OBJECT)`)
	o := a.open(table("mine", col("code", text), col("small", integer), col("details", anyJSON)))
	const good = `{"scid":"a","code":"äöü","small":-99,"details":"{}"}`
	wantRefused(t, o.commit(
		o.batch(good+`,{"scid":"b"},{"scid":"c","code":"long"}`, `{"scid":"a"}`),
		o.batch(`{"scid":"d","code":"","small":-100},{"scid":"e","code":"","details":"[1]"},`+good, ""),
	), "1 code", "2 code", "3 small", "4 details")
	a.want(`SELECT count(*) FROM @"MINE"`, "0")
	check(t, o.commit(o.batch(good, "")))
	a.want(`SELECT CODE, SMALL, DETAILS FROM @"MINE"`, "äöü|-99|{}")
}

func TestRowsThatCannotBeSentAreNamedInOneAttempt(t *testing.T) {
	a := newAccount(t)
	o := a.open(table("notes", col("note", text), col("parts", listOf(objectOf(col("raw", anyJSON))))))
	before := len(a.Steps())
	wantRefused(t, o.commit(
		o.batch(`{"scid":"a"},{"scid":"b","note":"`+strings.Repeat("x", maxTextBytes+1)+`"}`, ""),
		o.batch(`{"scid":"c","parts":[{"raw":"1e400"}]},{"scid":"d","parts":[{"raw":"\"1e400\""}]}`, ""),
	), "1 note", "2 parts")
	if sent := verbs(a.Steps()[before:]); sent != nil {
		t.Errorf("it sent %q", sent)
	}
}

func TestNumbersThatJSONKeeps(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for number, want := range map[string]bool{
		"0": true, "-0.0": true, nines: true, "-" + nines: true, "0." + nines[1:]: true, "9." + nines[1:]: true,
		"1e3": true, "1.7976931348623157E+308": true, "5e-324": true, "0e5": true, "1" + strings.Repeat("0", 50): true,
		nines + "9": false, "0." + nines: false, nines + ".5": false, "9007199254740993e0": false, "1e400": false, "1e-400": false,
	} {
		if parsedExactly(number) != want {
			t.Errorf("parsedExactly(%s) is %t", number, !want)
		}
	}
}

func TestAFailureThatIsNoRowsFaultIsFatalAndChangesNothing(t *testing.T) {
	a := newAccount(t)
	o := a.open(table("orders", col("n", integer)))
	check(t, o.commit(o.batch(`{"scid":"a","n":1}`, "")))
	restore := a.Revoke("INSERT")
	wantFatal(t, o.commit(o.batch(`{"scid":"a","n":2}`, `{"scid":"a"}`)), "needs the rights SELECT, INSERT and DELETE")
	restore()
	a.want(`SELECT N FROM @"ORDERS"`, "1")
	if got := a.open(o.table).Last; got != o.Last {
		t.Errorf("the last commit is %+v", got)
	}
}

func TestColumnsMayBeNamedLikeThoseOfTheStagedTable(t *testing.T) {
	a := newAccount(t)
	o := a.open(table("s", col("c1", text), col("c0", text), col("n", column.Type{Kind: column.Boolean})))
	check(t, o.commit(o.batch(`{"scid":"a","c1":"one","c0":"zero"}`, `{"scid":"a"}`)))
	a.want(`SELECT C0, C1 FROM @"S"`, "zero|one")
}
