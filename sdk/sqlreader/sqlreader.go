// Package sqlreader turns the dialect of a SQL database into a source that reads
// a table or a query: whole, or from where a cursor column stood.
//
// A read is one snapshot, streamed in the order of the cursor, so that it can
// resume anywhere. The next read starts some way before the checkpoint, which
// finds the rows that were committed late; the daemon drops what it has already.
// A transaction that is too long for that holds the checkpoint back.
package sqlreader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// Settings says what to read. A plugin embeds it.
type Settings struct {
	Table      string        `setting:"table" doc:"The table or view to read, as NAME or SCHEMA.NAME."`
	Query      string        `setting:"query" doc:"A SELECT to read in place of a table. It runs read-only."`
	Cursor     string        `setting:"cursor" doc:"A time or number column that rises when a row is added or changed. Without it, each read takes every row."`
	Overlap    time.Duration `setting:"overlap" default:"15m" doc:"How far before a time cursor each read starts, to find rows that were committed late."`
	OverlapIDs int           `setting:"overlap_ids" default:"1000" doc:"How far below a number cursor each read starts."`
}

// Dialect is all that differs between SQL databases. It marks the errors that
// may pass with sdk.Retryable.
type Dialect interface {
	// Connect starts a read-only transaction on one snapshot, in UTC.
	Connect(ctx context.Context) (Session, error)
	// Quote spells a name in SQL.
	Quote(name string) string
}

// Session is a connection to the database. One goroutine uses it.
type Session interface {
	// Now returns the time at which the session began, as 2025-01-31 10:00:00:
	// in UTC, and in the zone that the server gives its sessions.
	Now() (utc, local string)
	// Describe returns the columns of a query that has no rows.
	Describe(ctx context.Context, query string) ([]Field, error)
	// Writers names the transactions that may have changed the tables last described,
	// are open now, and are not known to be younger than age. No rows are read after it.
	Writers(ctx context.Context, age time.Duration) ([]string, error)
	// Rows streams a query's values as text; null is nil. They are valid until each returns.
	Rows(ctx context.Context, query string, each func(values [][]byte) error) error
	Close() error
}

// Field is a column of a result.
type Field struct {
	Name string
	// Before and After surround the column's name in the select list.
	Before, After string
	// Append writes a value as JSON.
	Append Appender
	// Cursor is Decimal, Date, Datetime or Timestamp if the column can be a cursor.
	Cursor column.Kind
}

// New returns the source that reads from a server through dialect. It contacts nothing.
func New(server Server, settings Settings, dialect Dialect) (sdk.Source, error) {
	s := &source{Settings: settings, dialect: dialect, database: server.Host + " " + server.Database}
	var problems []error
	switch query := strings.TrimRight(s.Query, "; \t\r\n"); {
	case s.Table != "" && s.Query != "":
		problems = append(problems, sdk.Blame("query", "cannot be set together with table"))
	case s.Table != "":
		parts := strings.SplitN(s.Table, ".", 2)
		for i, part := range parts {
			parts[i] = dialect.Quote(part)
		}
		s.setting, s.origin, s.from = "table", s.Table, " FROM "+strings.Join(parts, ".")+" AS q"
	case query != "":
		// The line end closes a last comment.
		s.setting, s.origin, s.from = "query", "query", " FROM ("+query+"\n) AS q"
	default:
		problems = append(problems, sdk.Blame("table", "is required, unless query is set"))
	}
	if s.OverlapIDs < 0 {
		problems = append(problems, sdk.Blame("overlap_ids", "must not be negative"))
	}
	return s, errors.Join(problems...)
}

type source struct {
	Settings
	dialect  Dialect
	database string
	setting  string // the one that says what to read
	origin   string
	from     string // a FROM clause that names the rows q
}

func (s *source) Check(ctx context.Context) error {
	r, err := s.start(ctx)
	if err != nil {
		return err
	}
	return r.session.Close()
}

func (s *source) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	held, err := s.awaitWriters(ctx)
	if err != nil {
		return err
	}
	r, err := s.start(ctx)
	if err != nil {
		return err
	}
	defer r.session.Close()
	if held && r.cursor != nil {
		r.cursor.held = true
		sdk.Warn(ctx, "a long transaction is writing, so the cursor stays where it was and the next read takes these rows again")
	}
	return r.run(ctx, checkpoint, out)
}

// awaitWriters gives the transactions whose rows the overlap may not reach a moment
// to end, and reports whether one is still open. It has a session of its own, as
// what they commit meanwhile must be in the snapshot of the read.
func (s *source) awaitWriters(ctx context.Context) (open bool, err error) {
	if s.Cursor == "" {
		return false, nil
	}
	r, err := s.start(ctx)
	if err != nil {
		return false, err
	}
	defer r.session.Close()
	var age time.Duration
	if r.cursor.isTime() {
		age = s.Overlap / 2
	}
	first, err := r.session.Writers(ctx, age)
	open = len(first) > 0
	for try := 0; try < 5 && open && err == nil; try++ {
		time.Sleep(200 * time.Millisecond)
		var now []string
		now, err = r.session.Writers(ctx, age)
		open = slices.ContainsFunc(now, func(name string) bool { return slices.Contains(first, name) })
	}
	return open, err
}

// start connects, and learns the columns.
func (s *source) start(ctx context.Context) (_ *read, err error) {
	session, err := s.dialect.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			session.Close()
		}
	}()
	fields, err := session.Describe(ctx, "SELECT *"+s.from+" LIMIT 0")
	if sdk.IsRetryable(err) {
		return nil, err
	} else if err != nil {
		return nil, &sdk.SettingError{Setting: s.setting, Reason: "cannot be read: " + err.Error()}
	}
	r := &read{source: s, session: session, fields: fields}
	var names []string
	for _, f := range fields {
		if slices.Contains(names, f.Name) {
			return nil, sdk.Blame(s.setting, "has two columns named %q; rename one with AS", f.Name)
		}
		names = append(names, f.Name)
	}
	if s.Cursor == "" {
		return r, nil
	}
	i := slices.Index(names, s.Cursor)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.Cursor) })
	}
	switch {
	case i < 0:
		return nil, sdk.Blame("cursor", "there is no column %q; there are %s", s.Cursor, strings.Join(names, ", "))
	case fields[i].Cursor == "":
		return nil, &sdk.SettingError{Setting: "cursor", Reason: fmt.Sprintf(
			"column %q is no date, time, integer or decimal; choose another, cast it in a query, or leave cursor out to read every row", names[i])}
	}
	r.cursor = r.newCursor(i, names)
	return r, nil
}
