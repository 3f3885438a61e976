package bigquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-data/reprise/plugins/bigquery/internal/fake"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// deliver lands one commit as the daemon would: after a failure, which must be
// retryable, it opens the table again and sends the rows if they are not there.
func (w *warehouse) deliver(table sdk.Table, number int64, rows, keys string) (failures int) {
	w.t.Helper()
	for ; failures < 3; failures++ {
		o, err := w.tryOpen(table)
		if err == nil && o.Last.Number < number {
			err = o.try(rows, keys)
		}
		if err == nil {
			return failures
		}
		if !sdk.IsRetryable(err) {
			w.t.Fatalf("commit %d failed for good: %v", number, err)
		}
	}
	w.t.Fatalf("commit %d keeps failing", number)
	return failures
}

// failAt has the nth step that is chosen fail, and reports whether it has come.
func (w *warehouse) failAt(n int, fault fake.Fault, chosen func(step string) bool) (came func() bool) {
	w.Intercept(func(step string) fake.Fault {
		if chosen(step) {
			if n--; n == 0 {
				return fault
			}
		}
		return fake.None
	})
	return func() bool { w.Intercept(nil); return n <= 0 }
}

func named(name string) func(string) bool { return func(step string) bool { return step == name } }

// together runs subtests that mostly wait, beyond the limit on parallel tests.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var group sync.WaitGroup
	for name, test := range tests {
		group.Go(func() { t.Run(name, test) })
	}
	group.Wait()
}

// Each round adds a column, a row and a version of another row, with a fault one step later.
func TestFaultAtEachStepLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	sweep := func(fault fake.Fault, chosen func() func(string) bool, least int) func(*testing.T) {
		return func(t *testing.T) {
			w := newWarehouse(t)
			columns := []column.Column{col("n", integer)}
			w.open(ordersTable(columns...))
			var added []string
			round := 1
			for more := true; more; round++ {
				columns = append(columns, col(fmt.Sprint("c", round), text))
				came := w.failAt(round, fault, chosen())
				w.deliver(ordersTable(columns...), int64(round), fmt.Sprintf(`{"scid": "latest", "n": %d}, {"scid": "added", "n": %[1]d}`, round), `{"scid": "latest"}`)
				more, added = came(), append(added, fmt.Sprintf(`["added",%d]`, round))
			}
			w.want("scid, n", append(added, fmt.Sprintf(`["latest",%d]`, len(added)))...)
			if len(added) < least {
				t.Errorf("only %d steps were tried", len(added))
			}
		}
	}
	every := func() func(string) bool { return func(string) bool { return true } }
	// The clients pause after most faults, so those are tried on the first call of each kind.
	first := func() func(string) bool {
		seen := map[string]bool{}
		return func(step string) bool { was := seen[step]; seen[step] = true; return !was }
	}
	together(t, map[string]func(*testing.T){
		"broken connection": sweep(fake.Cut, every, 25),
		"quota":             sweep(fake.Quota, first, 12),
		"expired token":     sweep(fake.Expired, first, 12),
		"outage":            sweep(fake.Outage, first, 12),
		"lost reply":        sweep(fake.Lost, first, 12),
	})
}

func TestFaultWhileCreatingLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	for n, more := 1, true; more; n++ {
		table := ordersTable(col("n", integer))
		table.Name = fmt.Sprint("orders_", n)
		came := w.failAt(n, fake.Cut, named("jobs.insert"))
		w.deliver(table, 1, `{"scid": "a"}`, "")
		more = came()
		if rows := read(t, w.user().Table(table.Name)); len(rows) != 1 {
			t.Fatalf("after job %d was cut off the table holds %v", n, rows)
		}
	}
}

func TestFaultsOfOneCommit(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, c := range map[string]struct {
		step     string
		nth      int // a commit's job follows the three of Open
		fault    fake.Fault
		failures int // that the daemon sees
	}{
		"the new table is not found at first": {"CreateWriteStream", 1, fake.Missing, 0},
		"nor by an append":                    {"AppendRows", 1, fake.Missing, 0},
		"a later append is sent twice":        {"AppendRows", 2, fake.Lost, 0},
		"the stream is committed twice":       {"BatchCommitWriteStreams", 1, fake.Lost, 0},
		"the commit's job is sent twice":      {"jobs.insert", 4, fake.Lost, 0},
		"the stream has lost rows":            {"FinalizeWriteStream", 1, fake.Forgets, 1},
		"the stream's commit fails quietly":   {"BatchCommitWriteStreams", 1, fake.Clash, 1},
		"the staged rows do not show":         {"BatchCommitWriteStreams", 1, fake.Forgets, 1},
		"transactions clash":                  {"job", 4, fake.Clash, 1},
		"the commit's job fails":              {"job", 4, fake.Outage, 1},
	} {
		tests[name] = func(t *testing.T) {
			w, table := newWarehouse(t), ordersTable(col("note", text))
			w.open(table).write(`{"scid": "old"}`, "")
			came := w.failAt(c.nth, c.fault, named(c.step))
			long := strings.Repeat("x", requestBytes)
			failures := w.deliver(table, 2, `{"scid": "a", "note": "`+long+`"}, {"scid": "b"}`, `{"scid": "old"}`)
			if !came() || failures != c.failures {
				t.Errorf("the daemon saw %d failures, want %d", failures, c.failures)
			}
			w.want("scid", `["a"]`, `["b"]`)
		}
	}
	together(t, tests)
}

// A job outlives the process that has sent it.
func TestLateJobIsFencedOut(t *testing.T) {
	t.Parallel()
	w, table := newWarehouse(t), ordersTable(col("n", integer))
	o := w.open(table)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var polls int
	w.Intercept(func(step string) fake.Fault {
		if step == "jobs.get" {
			if polls++; polls == 2 {
				stop()
			}
		}
		return map[string]fake.Fault{"job": fake.Late}[step]
	})
	if o.commit(ctx, o.batch(`{"scid": "late"}`, "")) == nil {
		t.Fatal("a commit succeeded whose job has not run")
	}
	w.Intercept(nil)
	next := w.open(table)
	w.Release()
	next.write(`{"scid": "next"}`, "")
	w.want("scid", `["next"]`)
}

func TestDroppedStagingAndStateAreMadeAgain(t *testing.T) {
	t.Parallel()
	w, table := newWarehouse(t), ordersTable(col("n", integer))
	drop := func(prefix string) {
		names := w.Tables()
		check(t, w.user().Table(names[slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })]).Delete(t.Context()))
	}
	o := w.open(table)
	o.write(`{"scid": "a"}`, "")
	drop("_reprise_staging_")
	o.write(`{"scid": "b"}`, "")
	drop("_reprise_state_")
	if err := o.try(`{"scid": "c"}`, ""); !sdk.IsRetryable(err) {
		t.Fatalf("a commit without a state gave %v", err)
	}
	again := w.open(table)
	if again.ID == o.ID || !again.HadRows {
		t.Errorf("the state is %+v, want a new ID and HadRows", again.TableState)
	}
	again.write(`{"scid": "c"}`, "")
	w.want("scid", `["a"]`, `["b"]`, `["c"]`)
}

func TestWriterOfARebuiltTableIsFenced(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	old, rebuilt := w.open(ordersTable(col("n", integer))), ordersTable(col("n", text))
	rebuilt.Rebuild = true
	w.open(rebuilt)
	if err := old.try(`{"scid": "a", "n": 1}`, ""); !errors.Is(err, sdk.ErrFenced) {
		t.Fatalf("got %v, want ErrFenced", err)
	}
}

func TestCheckNamesAMissingRight(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	check(t, w.destination().Check(t.Context()))
	if left := w.Tables(); len(left) > 0 {
		t.Errorf("Check has left %q", left)
	}
	for _, right := range append([]string{"bigquery.datasets.get", "bigquery.jobs.create", "bigquery.tables.create"}, tableRights...) {
		w := newWarehouse(t)
		w.Deny(right)
		wantFatal(t, w.destination().Check(t.Context()), right, "BigQuery Data Editor")
	}
}

func TestLostRightIsFatal(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	o := w.open(ordersTable())
	w.Deny("bigquery.tables.updateData")
	wantFatal(t, o.try(`{"scid": "a"}`, ""), "bigquery.tables.updateData", "BigQuery Data Editor")
}

// The constructor contacts nothing, so these never look for default credentials.
func TestSignInSettings(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t)
	w.settings["credentials"] = w.strangersKey()
	wantFatal(t, w.destination().Check(t.Context()), `setting "credentials"`, "invalid_grant")
	for key, words := range map[string]string{
		"":                            `or set auth = "default"`,
		"/etc/reprise/key.json":       "not the name of its file",
		`{"type": "authorized_user"}`: "service account's JSON key",
	} {
		w.settings["credentials"] = key
		_, err := w.configure()
		wantFatal(t, err, `setting "credentials"`, words)
	}
	w.settings["auth"], w.settings["credentials"] = "default", w.Key
	_, err := w.configure()
	wantFatal(t, err, "take out one of the two")
	delete(w.settings, "credentials")
	_, err = w.configure()
	check(t, err)
}
