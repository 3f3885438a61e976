package http

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

func TestTiesAndLateArrivals(t *testing.T) {
	api := newTable(3)
	d := daemon(serve(t, api.ServeHTTP), incremental)
	d.Want(t, "id", "1 2 3")
	api.rows[4], api.rows[5] = hour(3), hour(3).Add(-9*time.Minute)
	d.Want(t, "id", "5 3 4")
	d.Settings["params"] = settings{"since": "{cursor}", "status": "any"}
	d.Want(t, "id", "1 2 5 3 4")
}

func TestAnIdleReadCommitsNothing(t *testing.T) {
	api := newTable(1)
	d := daemon(serve(t, api.ServeHTTP), polltest.With(incremental, settings{"overlap": "0s"}))
	d.Want(t, "id", "1")
	if d.Want(t, "id", ""); d.Commits > 0 {
		t.Error("there was a commit")
	}
}

// The edit moves row 1 to the end, and so row 5 onto the page just read.
func TestAnEditDuringTheFirstLoadHidesNoRow(t *testing.T) {
	for _, paging := range []string{"link", "offset", "page"} {
		for failAt := range 9 {
			api, requests, settled := newTable(7), 0, false
			api.before = func(offset int) bool {
				if offset == 4 && api.rows[1].Equal(hour(1)) {
					api.rows[1] = time.Now()
				}
				requests++
				return requests == failAt && !settled
			}
			d := daemon(serve(t, api.ServeHTTP), polltest.With(incremental, settings{"paging": paging, "first_page": 1, "retries": 0}))
			var got []string
			for range 2 {
				_ = d.Read(t) // one of them may fail
				got = append(got, d.Records...)
			}
			settled = true
			for id := range api.rows {
				if !slices.Contains(got, api.record(id)) {
					t.Errorf("by %s, with request %d failing, row %d is missing from %s", paging, failAt, id, got)
				}
			}
			if err := d.Read(t); err != nil || strings.Trim(d.Values(t, "id"), "1 ") != "" {
				t.Errorf("by %s, with request %d failing, the cursor has not moved: %v, %s", paging, failAt, err, d.Records)
			}
		}
	}
}

// The deletion moves row 5 onto the page just read, and leaves no trace.
func TestADeletionDuringAReadHidesNoRow(t *testing.T) {
	for _, paging := range []string{"link", "offset", "page"} {
		for snapshot, more := range map[bool]settings{false: incremental, true: nil} {
			api := newTable(7)
			api.before = func(offset int) bool {
				if offset == 4 {
					delete(api.rows, 3)
				}
				return false
			}
			d := daemon(serve(t, api.ServeHTTP), polltest.With(more, settings{"paging": paging, "first_page": 1}))
			d.Snapshot = snapshot
			d.Want(t, "id", "1 2 3 4 6 7 4 5") // the pages that are as they were come once
		}
	}
}

func TestARecordFromTheFutureDoesNotMoveTheCursorThere(t *testing.T) {
	api := newTable(1)
	api.rows[2] = time.Now().AddDate(10, 0, 0)
	d := daemon(serve(t, api.ServeHTTP), incremental)
	d.Want(t, "id", "1 2")
	api.rows[3] = time.Now()
	d.Want(t, "id", "3 2")
}

func TestAChildDoesNotMoveTheCursor(t *testing.T) {
	api := newTable(1)
	d := daemon(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			api.ServeHTTP(w, r)
		} else {
			fmt.Fprintf(w, `[{"at":%q}]`, hour(30).Format(time.RFC3339))
		}
	}), polltest.With(incremental, settings{"child_url": "/{id}"}))
	d.Want(t, "id", "1")
	api.rows[2] = hour(2)
	d.Want(t, "id", "1 2")
}

func TestHowTheCursorIsSent(t *testing.T) {
	for _, c := range []struct {
		format, start any
		values, want  string
	}{
		{nil, nil, `"2026-03-02T10:00:00.5+02:00", "2026-03-01T00:00:00Z", null, "0000-00-00"`, "2026-03-02T07:50:00Z"},
		{nil, nil, `"2026-03-02T10:00:00.000+0200"`, "2026-03-02T07:50:00Z"},
		{nil, nil, `"2026-03-02 10:00:00"`, "2026-03-02 09:50:00"},
		// The API's clock shows noon UTC. A wall clock may be anywhere from midnight on.
		{nil, nil, `"2026-03-10T20:00:00.000"`, "2026-03-09T23:50:00"},
		{nil, nil, `"2026-03-10T20:00:00Z"`, "2026-03-10T11:50:00Z"},
		{nil, nil, `"2026-03-05"`, "2026-03-03"},
		{"date", nil, `"2026-03-05T23:00:00Z"`, "2026-03-04"},
		{"unix", nil, `1700000600`, "1700000000"},
		{"unix", nil, `"2023-11-14T22:23:20Z"`, "1700000000"},
		{"unix_ms", nil, `"1700000600123"`, "1700000000123"},
		{"time", nil, `1700000600000`, "2023-11-14T22:13:20Z"},
		{"integer", nil, `99, 20000000000000000101, 9007199254740993`, "20000000000000000001"},
		{"integer", "500", `510`, "500"},
		{nil, "2026-03-02", `"2026-03-02T00:05:00Z"`, "2026-03-02"},
	} {
		var sent []string
		d := daemon(serve(t, func(w http.ResponseWriter, r *http.Request) {
			sent = append(sent, r.FormValue("where"))
			w.Header().Set("Date", "Tue, 10 Mar 2026 12:00:01 GMT")
			fmt.Fprintf(w, `[{"at":%s}]`, strings.ReplaceAll(c.values, ", ", `},{"at":`))
		}), settings{"cursor": "at", "cursor_format": c.format, "start": c.start, "params": settings{"where": "at > '{cursor}'"}})
		for range 2 {
			if err := d.Read(t); err != nil || len(d.Warnings) > 0 {
				t.Fatal(c.values, err, d.Warnings)
			}
		}
		want := []string{"", "at > '" + c.want + "'"}
		if c.start != nil {
			want[0] = fmt.Sprintf("at > '%s'", c.start)
		}
		if !slices.Equal(sent, want) {
			t.Errorf("after %s it sent %q, want %q", c.values, sent, want)
		}
	}
}

func TestACursorThatCannotBeRead(t *testing.T) {
	for record, want := range map[string]string{`{"id":1}`: "is missing", `{"id":1,"at":5}`: "set cursor_format", `{"id":1,"at":"May"}`: "is not a time"} {
		d := script{"/": "[" + record + "]"}.daemon(t, incremental)
		polltest.WantError(t, d.Check(t), `"cursor"`, want)
		d.Want(t, "id", "1")
		if d.Want(t, "id", "1"); len(d.Warnings) != 1 {
			t.Error(d.Warnings)
		}
	}
}
