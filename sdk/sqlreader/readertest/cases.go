package readertest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// table is a table of the columns id and c, and a reader whose cursor is c.
type table struct {
	*Reader
	d    Database
	t    *testing.T
	name string
}

func (d Database) table(t *testing.T, cursorType, rows string) table {
	t.Helper()
	b := table{d: d, t: t, name: "t_" + strings.ToLower(rand.Text()[:10])}
	b.exec("CREATE TABLE THE_TABLE (id int PRIMARY KEY, c " + cursorType + " NULL)")
	b.add(rows)
	b.Reader = d.Reader(t, map[string]any{"table": b.name, "cursor": "c"})
	return b
}

func (b table) sql(text string) string { return strings.ReplaceAll(text, "THE_TABLE", b.name) }
func (b table) exec(sql string)        { b.d.Exec(b.t, b.sql(sql)) }
func (b table) add(rows string)        { b.exec("INSERT INTO THE_TABLE VALUES " + rows) }

// Test runs every case as a subtest.
func (d Database) Test(t *testing.T) {
	for name, kind := range map[string]string{"zoned": d.Timestamp, "unzoned": d.Datetime} {
		t.Run(name, func(t *testing.T) {
			t.Run("same cursor value", func(t *testing.T) { d.sameValue(t, kind) })
			t.Run("late commit", func(t *testing.T) { d.lateCommit(t, kind) })
			t.Run("session not in UTC", func(t *testing.T) { d.otherZone(t, kind) })
			t.Run("row from the future", func(t *testing.T) { d.future(t, kind) })
			t.Run("null cursors", func(t *testing.T) { d.nulls(t, kind) })
		})
	}
	t.Run("commit later than the overlap", d.longTransaction)
	t.Run("clock set back", d.clockSetBack)
	t.Run("date cursor", d.dates)
	t.Run("number cursor", d.numbers)
	t.Run("edit during the first load", d.edit)
	t.Run("stop halfway", d.stop)
	t.Run("connection lost halfway", d.connectionLost)
	t.Run("no cursor", d.whole)
	t.Run("another subject", d.anotherSubject)
	t.Run("bad settings", d.badSettings)
}

func (d Database) sameValue(t *testing.T, kind string) {
	b := d.table(t, kind, "(1, '2025-01-30 10:00:00'), (3, '2025-01-31 10:00:00.999999')")
	b.Reader = d.Reader(t, map[string]any{"table": b.name, "cursor": "c", "overlap": "0s"})
	b.Want(t, 1, 3)
	b.add("(2, '2025-01-31 10:00:00.999999')")
	b.Want(t, 2, 3)
}

func (d Database) lateCommit(t *testing.T, kind string) {
	b := d.table(t, kind, "(1, '2025-01-30 10:00:00')")
	commit := d.Begin(t, b.sql("INSERT INTO THE_TABLE VALUES (2, '2025-01-31 09:46:00')"))
	b.add("(3, '2025-01-31 10:00:00')")
	b.Want(t, 1, 3)
	b.Want(t, 3)
	commit()
	b.Want(t, 2, 3)
}

func (d Database) longTransaction(t *testing.T) {
	b := d.table(t, "int", "(1, 1)")
	b.Want(t, 1)
	commit := d.Begin(t, b.sql("INSERT INTO THE_TABLE VALUES (2, 2000)"))
	b.add("(3, 9000)")
	time.Sleep(150 * time.Millisecond) // for which InnoDB keeps its list of transactions
	b.Want(t, 1, 3)
	commit()
	b.Want(t, 1, 2, 3)
	b.Want(t, 3)
}

func (d Database) otherZone(t *testing.T, kind string) {
	b := d.table(t, kind, "(1, LOCALTIMESTAMP - INTERVAL '5' HOUR), (2, LOCALTIMESTAMP - INTERVAL '1' MINUTE)")
	b.Want(t, 1, 2)
	b.add("(3, LOCALTIMESTAMP)")
	b.Want(t, 2, 3)
}

func (d Database) future(t *testing.T, kind string) {
	// The second row is yet to come in the server's zone, but past in UTC.
	b := d.table(t, kind, "(1, '2025-01-31 10:00:00'), (2, LOCALTIMESTAMP + INTERVAL '4' HOUR), (3, LOCALTIMESTAMP + INTERVAL '400' DAY)")
	b.Want(t, 1, 2, 3)
	b.add("(4, LOCALTIMESTAMP - INTERVAL '1' MINUTE)")
	b.Want(t, 1, 2, 3, 4)
	b.Want(t, 2, 3, 4)
}

func (d Database) nulls(t *testing.T, kind string) {
	b := d.table(t, kind, "(1, NULL), (2, "+d.NoTime+")")
	b.Want(t, 1, 2)
	b.add("(3, '2025-01-30 10:00:00'), (4, '2025-01-31 10:00:00')")
	b.Want(t, 1, 2, 3, 4)
	b.add("(5, NULL), (6, " + d.NoTime + ")")
	b.Want(t, 1, 2, 4, 5, 6)
}

func (d Database) clockSetBack(t *testing.T) {
	b := d.table(t, d.Datetime, "(1, '2025-11-02 01:59:00')")
	b.Want(t, 1)
	b.add("(2, '2025-11-02 01:00:01')")
	b.Want(t, 1, 2)
}

func (d Database) dates(t *testing.T) {
	b := d.table(t, "date", "(1, '2025-01-01'), (2, '2025-01-31')")
	b.Want(t, 1, 2)
	b.add("(3, '2025-01-31'), (4, '2025-01-30')")
	b.Want(t, 2, 3, 4)
}

func (d Database) numbers(t *testing.T) {
	b := d.table(t, "decimal(24, 2)", "(1, -5000.5), (2, 100000000000000000001.5), (3, NULL)")
	b.Want(t, 1, 2, 3)
	b.add("(4, 99999999999999999001.5), (5, 99999999999999999000)")
	b.Want(t, 2, 3, 4) // the fifth is beyond the overlap
	b.exec("DELETE FROM THE_TABLE; INSERT INTO THE_TABLE VALUES (6, 1), (7, 5000)")
	b.Want(t, 6, 7) // the numbering has started again
	b.Want(t, 7)
}

func (d Database) edit(t *testing.T) {
	b := d.table(t, d.Timestamp, "(1, '2025-01-01 10:00:00'), (2, '2025-01-02 10:00:00'), (3, '2025-01-03 10:00:00'), (4, NULL)")
	b.OnRecord = func() error {
		if len(b.Records) == 1 {
			b.exec("UPDATE THE_TABLE SET c = '2025-02-01 10:00:00' WHERE id <> 3")
		}
		return nil
	}
	b.Want(t, 1, 2, 3, 4)
	b.OnRecord = nil
	b.Want(t, 1, 2, 3, 4)
	if edited := strings.Count(strings.Join(b.Records, ""), "2025-02-01"); edited != 3 {
		t.Fatalf("read %d of the 3 edits: %s", edited, b.Records)
	}
}

func (d Database) stop(t *testing.T) {
	b := d.table(t, d.Timestamp, "(4, '2025-01-03 10:00:00'), (3, '2025-01-02 10:00:00'), (2, '2025-01-02 10:00:00'), (1, '2025-01-01 10:00:00')")
	full := errors.New("the store is full")
	b.OnRecord = func() error {
		if len(b.Records) == 2 {
			return full
		}
		return nil
	}
	if err := b.Run(t.Context()); !errors.Is(err, full) {
		t.Fatalf("got %v, want the collector's error", err)
	}
	b.OnRecord = nil
	b.Want(t, 2, 3, 4)
}

func (d Database) connectionLost(t *testing.T) {
	const rows = 2000
	b := d.table(t, "int", "(0, 0)")
	b.exec("INSERT INTO THE_TABLE SELECT seq, 1000 * seq FROM " + fmt.Sprintf(d.Series, rows-1))
	// Far more than the sockets between can hold.
	b.Reader = d.Reader(t, map[string]any{"query": b.sql("SELECT id, c, REPEAT('x', 10000) AS filler FROM THE_TABLE"), "cursor": "c"})
	b.OnRecord = func() error {
		if len(b.Records) == 10 {
			d.Disconnect(t)
		}
		return nil
	}
	WantError(t, b.Run(t.Context()), true, "")
	first := b.ids(t)
	b.OnRecord = nil
	must(t, b.Run(t.Context()))
	all := slices.Concat(first, b.ids(t))
	slices.Sort(all)
	if read, distinct := len(all), len(slices.Compact(all)); distinct != rows || read != rows+2 {
		t.Fatalf("two reads gave %d rows, %d of them distinct; want %d, and the last two of the first read again", read, distinct, rows)
	}
}

func (d Database) whole(t *testing.T) {
	b := d.table(t, "int", "(1, 1), (2, 5000), (3, NULL)")
	b.Want(t, 1, 2, 3)
	whole := d.Reader(t, map[string]any{"query": b.sql("SELECT * FROM THE_TABLE WHERE id > 0 -- all;\n")})
	whole.Checkpoint = b.Checkpoint
	for range 2 {
		if whole.Want(t, 1, 2, 3); len(whole.Checkpoint) > 0 {
			t.Fatalf("the checkpoint is %q, want none", whole.Checkpoint)
		}
	}
}

func (d Database) anotherSubject(t *testing.T) {
	b, other := d.table(t, "int", "(1, 1), (2, 5000)"), d.table(t, "int", "(1, 1), (2, 6000)")
	b.Want(t, 1, 2)
	other.Checkpoint = b.Checkpoint
	other.Want(t, 1, 2)
	b.Want(t, 2)
	b.exec("ALTER TABLE THE_TABLE ADD note int DEFAULT 1")
	b.Want(t, 1, 2)
}

func (d Database) badSettings(t *testing.T) {
	b := d.table(t, "text", "(1, 'a')")
	for words, settings := range map[string]map[string]any{
		`"table": cannot be read`:        {"table": "missing"},
		`"query": cannot be read`:        {"query": b.sql("DELETE FROM THE_TABLE")},
		`no column "x"; there are id, c`: {"table": b.name, "cursor": "x"},
		`column "c" is no date`:          {"table": b.name, "cursor": "C"},
		`"query": `:                      {"query": "SELECT 1 AS id, 2 AS id"},
	} {
		r := d.Reader(t, settings)
		WantError(t, r.Check(t.Context()), false, words)
		WantError(t, r.Run(t.Context()), false, words)
	}
	d.Reader(t, map[string]any{"query": b.sql("SELECT id FROM THE_TABLE;")}).Want(t, 1)
}
