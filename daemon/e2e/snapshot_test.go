package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

const snapshot = "snapshot = true"

// hurry spares a project the second for which a snapshot's files must lie still.
func hurry(p *project) *project {
	p.write("main.hcl", strings.Replace(p.read("main.hcl"), `config { path = "in/s-*.jsonl" }`, "config {\npath = \"in/s-*.jsonl\"\nsettle = \"0s\"\n}", 1))
	return p
}

// export makes a file of the source s hold the IDs from one number to another.
func (p *project) export(name string, from, to int, more ...string) {
	var text strings.Builder
	for id := from; id <= to; id++ {
		fmt.Fprintf(&text, "{\"id\": %d}\n", id)
	}
	p.write("in/s-"+name+".jsonl", text.String()+strings.Join(more, "\n"))
}

// deletes runs, and checks how many records of s were deleted. It returns the notes.
func (p *project) deletes(status int, want int64, args ...string) string {
	p.Helper()
	report := ask[pb.Report](p, status, append([]string{"run"}, args...)...)
	p.equal(report.Sources["s"].GetDeleted(), want)
	return strings.Join(report.Notes, "\n")
}

func TestASnapshotDeletesWhatItLacks(t *testing.T) {
	p := hurry(newLedger(t, snapshot))
	p.export("a", 1, 3)
	p.export("b", 4, 5)
	p.deletes(0, 0)
	p.collected(p.run(0).Sources["s"], 0, 0, 0)

	p.export("a", 2, 3, `{"id": 6}`)
	counts := p.run(0).Sources["s"]
	p.collected(counts, 1, 4, 0)
	p.equal(counts.Deleted, 1)
	p.rows("SELECT id FROM t", "2", "3", "4", "5", "6")

	p.remove("in/s-b.jsonl")
	p.deletes(0, 2)
	p.rows("SELECT id FROM t", "2", "3", "6")
	p.collected(p.run(0).Sources["s"], 0, 0, 0)
}

func TestASourceThatBecomesASnapshotIsReadWhole(t *testing.T) {
	p := newLedger(t)
	p.export("a", 1, 2)
	p.run(0)
	p.export("a", 2, 2)
	p.deletes(0, 0)
	p.write("main.hcl", strings.Replace(p.read("main.hcl"), "identity", snapshot+"\nidentity", 1))
	p.deletes(0, 1)
}

func TestAnUnfinishedSnapshotDeletesNothingAndStartsOver(t *testing.T) {
	p := hurry(newLedger(t, snapshot))
	p.export("a", 1, 3)
	p.run(0)
	p.export("a", 2, 4)
	p.killHangingRun()
	p.write("fail", "")
	p.deletes(1, 0, "--confirm-deletes", "s")
	p.rows("SELECT id FROM t", "1", "2", "3", "4")
	p.remove("fail")
	counts := p.run(0).Sources["s"]
	p.collected(counts, 0, 3, 0)
	p.equal(counts.Deleted, 1)
}

func TestADoubtfulSnapshotWaitsToBeConfirmed(t *testing.T) {
	const remedy = "`reprise run --confirm-deletes s`"
	for name, c := range map[string]struct {
		from, to, status int
		more, says       string
		absent           int64
	}{
		"empty":          {1, 0, 0, "", "no records", 300},
		"rejected":       {1, 299, 3, `{"ID_": 300}` + "\n", "rejected", 1},
		"over half":      {1, 149, 0, "", "over half of the 300", 151},
		"the wrong file": {1001, 2000, 0, "", "over half of the 300", 300},
	} {
		t.Run(name, func(t *testing.T) {
			p := hurry(newLedger(t, snapshot))
			p.export("a", 1, 300)
			p.run(0)
			p.export("a", c.from, c.to, c.more)
			p.contains(p.deletes(c.status, 0), c.says, remedy)
			p.contains(p.deletes(0, 0), c.says, remedy)
			// Neither does reading it a second time make it right.
			p.reprise(0, "source", "checkpoint", "s", "--reset")
			p.contains(p.deletes(c.status, 0), c.says, remedy)
			p.rows("SELECT count(*) FROM t WHERE id <= 300", "300")

			p.equal(p.deletes(c.status, c.absent, "--confirm-deletes", "s"), "")
			p.rows("SELECT count(*) FROM t", fmt.Sprint(c.to-c.from+1))
			p.equal(p.deletes(0, 0), "")
		})
	}
}

func TestAHarmlessWarningHoldsNoDeleteBack(t *testing.T) {
	p := hurry(newLedger(t, snapshot))
	p.write("issued", "")
	p.export("a", 1, 3)
	p.run(0)
	p.export("a", 1, 2)
	p.contains(p.deletes(0, 1), "signed in with a new token")
}

func TestASnapshotWaitsForAnUploadToEnd(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open")
	}
	p := newProject(t, source("s", snapshot))
	p.export("a", 1, 3)
	p.run(0)
	upload, err := os.Create(p.path("in/s-a.jsonl"))
	p.must(err)
	defer upload.Close()
	_, err = upload.WriteString(`{"id": 1}` + "\n")
	p.must(err)
	p.contains(p.deletes(0, 0, "--confirm-deletes", "s"), "in/s-a.jsonl may not be whole", "lacks 2")
	p.must(upload.Close())
	p.equal(p.deletes(0, 2), "")
}

func TestASnapshotMayDeleteHalfOrAHundred(t *testing.T) {
	p := hurry(newProject(t, source("s", snapshot), warehouse, output("t", "source.s", "id = integer")))
	p.export("a", 1, 10_000)
	p.run(0)
	p.export("a", 1, 5000)
	p.deletes(0, 5000)
	p.export("a", 1, 101)
	p.deletes(0, 4899, "--confirm-deletes", "s")
	p.export("a", 1, 1)
	p.deletes(0, 100)
	p.rows("SELECT id FROM t", "1")
}

func TestARecordReturnsAfterASnapshotDeletedIt(t *testing.T) {
	p := hurry(newProject(t, source("s", snapshot, `version_by = "source.at"`), warehouse, output("t", "source.s", "id = integer; at = integer")))
	const older, newer = `{"id":2,"at":1}`, `{"id":2,"at":2,"n":[1.50,"é"]}`
	for _, step := range []struct {
		record string
		stored int64
		rows   []string
	}{
		{older, 2, []string{"1"}}, {newer, 1, []string{"2"}}, {"", 0, nil}, {newer, 1, []string{"2"}}, {"", 0, nil},
		{older, 1, nil}, {older, 0, nil}, {newer, 1, []string{"2"}},
	} {
		p.export("a", 1, 1, step.record)
		p.equal(p.run(0).Sources["s"].Stored, step.stored)
		p.rows(`SELECT "at" FROM t WHERE id = 2`, step.rows...)
	}
	deletion := ask[pb.HistoryResponse](p, 0, "history", "s", "2").Versions[2]
	p.equal([]any{deletion.Deleted, deletion.Record}, []any{true, newer})
}

func TestRulesCanBeRepairedAfterASnapshotHasDeleted(t *testing.T) {
	p := hurry(newProject(t, source("s", snapshot, `deleted_when = "INT(source.stock) < 0"`)))
	p.export("a", 1, 2)
	p.run(0)
	p.export("a", 1, 1)
	p.deletes(0, 1)
	p.export("a", 1, 1, `{"id": 3, "stock": "plenty"}`)
	p.run(3)
	p.config(source("s", snapshot, `deleted_when = "IF(source.stock == 'plenty', false, INT(source.stock) < 0)"`))
	p.equal(p.run(0).Sources["s"].Stored, 1)
}

func TestAnIdleSnapshotWritesNothing(t *testing.T) {
	p := newProject(t, source("s", snapshot))
	tables := func() []string {
		names, err := filepath.Glob(p.path(".reprise/db.1/*.sst"))
		p.must(err)
		return names
	}
	p.export("a", 1, 3)
	p.run(0)
	// Whatever a run writes is a new table of Badger's by its end.
	before := tables()
	p.run(0)
	p.equal(tables(), before)
	p.must(os.WriteFile(p.path("in/s-b.jsonl"), []byte(`{"id": 4}`), 0o644))
	p.run(0)
	p.equal(len(tables()), len(before)+1)
}

func TestOnlyASourceThatIsReadCanBeASnapshot(t *testing.T) {
	p := newProject(t, block("source", "s", `identity = ["source.id"]`, snapshot))
	p.refuses(2, "validate", "line 3", "pushed", "deleted_when")
	p.config(source("s"))
	p.refuses(2, "run --confirm-deletes s", "snapshot = true")
	p.refuses(2, "run --confirm-deletes t", `"t"`)
}
