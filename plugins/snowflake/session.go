package snowflake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	sf "github.com/snowflakedb/gosnowflake"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

// session is a sqlwriter.Session. It is one sign-in and is never used again, so
// an expired session or an open transaction cannot reach the next commit.
type session struct {
	dialect  *dialect
	pool     *sql.DB
	conn     *sql.Conn
	hasStage bool
}

func (d *dialect) Connect(ctx context.Context) (sqlwriter.Session, error) { return d.connect(ctx) }

func (d *dialect) connect(ctx context.Context) (*session, error) {
	config := d.config
	config.Params = sessionParameters()
	pool := sql.OpenDB(sf.NewConnector(sf.SnowflakeDriver{}, config))
	conn, err := pool.Conn(ctx)
	if err != nil {
		_ = pool.Close() // it is empty
		return nil, d.refusedSignIn(sorted(ctx, err))
	}
	return &session{dialect: d, pool: pool, conn: conn}, nil
}

// Close reports nothing: a commit that has landed must not seem to have failed,
// and Snowflake ends a forgotten session itself.
func (s *session) Close() error {
	_ = s.conn.Close()
	_ = s.pool.Close()
	return nil
}

func (s *session) exec(ctx context.Context, text string, args ...any) error {
	_, err := s.conn.ExecContext(ctx, text, args...)
	return sorted(ctx, err)
}

// query returns a result's column names and its rows as text. Null is empty.
func (s *session) query(ctx context.Context, text string, args ...any) (names []string, rows [][]string, err error) {
	defer func() { err = sorted(ctx, err) }()
	result, err := s.conn.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, nil, err
	}
	defer result.Close()
	types, err := result.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	places := make([]any, len(types))
	for i, t := range types {
		names, places[i] = append(names, t.Name()), new(sql.NullString)
	}
	for result.Next() {
		if err := result.Scan(places...); err != nil {
			return nil, nil, err
		}
		row := make([]string, len(places))
		for i, place := range places {
			row[i] = place.(*sql.NullString).String
			// In a JSON result, the driver hands a boolean on as 1 or 0.
			if b, err := strconv.ParseBool(row[i]); err == nil && types[i].DatabaseTypeName() == "BOOLEAN" {
				row[i] = strconv.FormatBool(b)
			}
		}
		rows = append(rows, row)
	}
	return names, rows, result.Err()
}

// report runs a command and returns its rows by column name, as Snowflake adds
// columns to these results from time to time.
func (s *session) report(ctx context.Context, text string) ([]map[string]string, error) {
	names, rows, err := s.query(ctx, text)
	named := make([]map[string]string, len(rows))
	for i, row := range rows {
		named[i] = map[string]string{}
		for j, name := range names {
			named[i][strings.ToLower(name)] = row[j]
		}
	}
	return named, err
}

func (s *session) Query(ctx context.Context, query sqlwriter.Statement) ([][]string, error) {
	_, rows, err := s.query(ctx, query.SQL, query.Args...)
	return rows, err
}

// Describe, unlike the information schema, does not wake the warehouse.
func (s *session) Describe(ctx context.Context, table sqlwriter.Name) ([]sqlwriter.Column, error) {
	rows, err := s.report(ctx, "DESCRIBE TABLE "+s.dialect.Qualify(table))
	// A schema or a database that is missing has the same number.
	if code(err) == doesNotExist && strings.Contains(err.Error(), "Table '") {
		return nil, nil
	}
	var columns []sqlwriter.Column
	for _, row := range rows {
		if row["kind"] == "COLUMN" { // and not VIRTUAL
			columns = append(columns, describedColumn(row))
		}
	}
	return columns, err
}

// Apply uses no transaction, since DDL would commit it.
func (s *session) Apply(ctx context.Context, statements []sqlwriter.Statement) error {
	for _, statement := range statements {
		var err error
		if strings.HasPrefix(statement.SQL, policyQuery) {
			err = s.refusePolicies(ctx, statement.SQL)
		} else {
			err = s.exec(ctx, statement.SQL, statement.Args...)
		}
		switch {
		case err == nil:
		case strings.HasPrefix(statement.SQL, "CREATE TABLE"):
			return s.dialect.cannotCreate(err)
		case code(err) == insufficientPrivileges:
			return fmt.Errorf("the role needs the right OWNERSHIP on the table, and on its state table: %w", err)
		default:
			return err
		}
	}
	return nil
}

func (s *session) Commit(ctx context.Context, guard sqlwriter.Statement, changes []sqlwriter.Statement) (bool, error) {
	ready, err := s.change(ctx, guard, changes)
	if ready {
		if err := s.exec(ctx, "COMMIT"); err != nil {
			// Whatever the error says, only the state row knows if it landed.
			return false, sdk.Retryable(err)
		}
		return true, nil
	}
	switch code(err) {
	case doesNotExist: // dropped a moment ago: the next Open mends it
		err = sdk.Retryable(err)
	case insufficientPrivileges:
		err = fmt.Errorf("the role needs the rights SELECT, INSERT and DELETE on the table, and OWNERSHIP of its state table: %w", err)
	}
	if sdk.IsRetryable(err) {
		return false, err // ending the session rolls back
	}
	return false, errors.Join(err, s.exec(ctx, "ROLLBACK"))
}

// change does all of a transaction but end it, and reports whether it may commit.
func (s *session) change(ctx context.Context, guard sqlwriter.Statement, changes []sqlwriter.Statement) (bool, error) {
	if err := s.exec(ctx, "BEGIN"); err != nil {
		return false, err
	}
	result, err := s.conn.ExecContext(ctx, guard.SQL, guard.Args...)
	if err != nil {
		return false, sorted(ctx, err)
	}
	if moved, err := result.RowsAffected(); err != nil || moved == 0 {
		return false, err
	}
	for _, statement := range changes {
		if err := s.exec(ctx, statement.SQL, statement.Args...); err != nil {
			return false, err
		}
	}
	return true, nil
}
