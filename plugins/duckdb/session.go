package duckdb

import (
	"context"
	"errors"
	"slices"
	"strings"

	capi "github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

// session is a sqlwriter.Session. It holds the file from the first call that
// needs it, which staging does not, until Close.
type session struct {
	dialect   *dialect
	conn      *conn
	appenders []*appender
	attached  bool
}

func (s *session) attach(ctx context.Context) (err error) {
	if !s.attached {
		err = s.dialect.take(ctx, s.conn)
		s.attached = err == nil
	}
	return err
}

func (s *session) Close() (err error) {
	for _, a := range s.appenders {
		a.close()
	}
	if s.attached {
		if err = s.dialect.pass(s.conn); err != nil {
			err = sdk.Retryable(err) // the commit may have landed, which Open will tell
		}
	}
	s.conn.close()
	s.dialect.release()
	return err
}

func (s *session) Describe(ctx context.Context, table sqlwriter.Name) ([]sqlwriter.Column, error) {
	if !s.attached && missing(s.dialect.path) {
		return nil, nil
	}
	if err := s.attach(ctx); err != nil {
		return nil, err
	}
	// The types come from a query, since the catalog has them only as text.
	var types []column.Type
	err := s.conn.run(ctx, "FROM "+qualify(table)+" LIMIT 0", nil, func(result *capi.Result) {
		for i := range capi.ColumnCount(result) {
			types = append(types, takeType(capi.ColumnLogicalType(result, i)))
		}
	})
	if err != nil {
		if strings.HasPrefix(err.Error(), "Catalog Error") {
			return nil, nil
		}
		return nil, err
	}
	_, rows, err := s.conn.query(ctx, `SELECT column_name, column_type, "null" = 'NO', "default" IS NOT NULL FROM (DESCRIBE `+qualify(table)+")")
	if err != nil {
		return nil, err
	}
	columns := make([]sqlwriter.Column, len(rows))
	for i, row := range rows {
		types[i].Required = row[2] == "true"
		columns[i] = sqlwriter.Column{Name: row[0], Type: types[i], Native: row[1], HasDefault: row[3] == "true"}
	}
	if s.generated(ctx, table, columns...) {
		columns = slices.DeleteFunc(columns, func(c sqlwriter.Column) bool { return s.generated(ctx, table, c) })
	}
	return columns, nil
}

// generated reports whether any of the columns is computed, which the catalog does not say.
func (s *session) generated(ctx context.Context, table sqlwriter.Name, columns ...sqlwriter.Column) bool {
	names := list(columns, func(_ int, c sqlwriter.Column) string { return quote(c.Name) })
	nulls := list(columns, func(int, sqlwriter.Column) string { return "NULL" })
	err := s.conn.exec(ctx, "EXPLAIN INSERT INTO "+qualify(table)+" ("+names+") SELECT "+nulls)
	return err != nil && strings.Contains(err.Error(), "generated column")
}

func (s *session) Query(ctx context.Context, query sqlwriter.Statement) ([][]string, error) {
	if err := s.attach(ctx); err != nil {
		return nil, err
	}
	_, rows, err := s.conn.query(ctx, query.SQL, query.Args...)
	return rows, err
}

func (s *session) Apply(ctx context.Context, statements []sqlwriter.Statement) error {
	sweep(s.dialect.path)
	return s.transact(ctx, func() error { return s.execAll(ctx, statements) })
}

func (s *session) Commit(ctx context.Context, guard sqlwriter.Statement, changes []sqlwriter.Statement) (moved bool, err error) {
	err = s.transact(ctx, func() error {
		err := s.conn.run(ctx, guard.SQL, guard.Args, func(result *capi.Result) { moved = capi.RowsChanged(result) > 0 })
		if err != nil || !moved {
			return err
		}
		return s.execAll(ctx, changes)
	})
	return moved, err
}

func (s *session) transact(ctx context.Context, work func() error) error {
	if err := s.attach(ctx); err != nil {
		return err
	}
	if err := s.conn.exec(ctx, "BEGIN"); err != nil {
		return err
	}
	end := context.WithoutCancel(ctx)
	if err := work(); err != nil {
		return errors.Join(err, s.conn.exec(end, "ROLLBACK"))
	}
	return s.conn.exec(end, "COMMIT")
}

func (s *session) execAll(ctx context.Context, statements []sqlwriter.Statement) error {
	for _, statement := range statements {
		if err := s.conn.exec(ctx, statement.SQL, statement.Args...); err != nil {
			return err
		}
	}
	return nil
}
