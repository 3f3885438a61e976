package postgres

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/sqlreader"
)

// SourceSettings is the config block of a postgres source.
type SourceSettings struct {
	Server
	sqlreader.Settings
}

// NewSource returns the source for these settings. It contacts nothing.
func NewSource(settings SourceSettings) (sdk.Source, error) {
	config, unreachable := settings.config()
	source, err := sqlreader.New(settings.Server.Server, settings.Settings, reader{config})
	return source, errors.Join(unreachable, err)
}

// reader is the sqlreader.Dialect of one database.
type reader struct{ config *pgconn.Config }

// beginReading fixes the text of values, whatever the server's defaults are.
const beginReading = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
	SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
	SET LOCAL lock_timeout = '20s';
	SELECT date_trunc('second', now() AT TIME ZONE 'UTC'), date_trunc('second', localtimestamp);
	SET LOCAL TimeZone = 'UTC'`

func (r reader) Connect(ctx context.Context) (sqlreader.Session, error) {
	c, err := connect(ctx, r.config)
	if err != nil {
		return nil, err
	}
	results, err := c.pg.Exec(ctx, beginReading).ReadAll()
	if err != nil {
		c.Close()
		return nil, failure(err)
	}
	s := &snapshot{conn: c}
	for _, result := range results {
		for _, row := range result.Rows {
			s.utc, s.local = string(row[0]), string(row[1])
		}
	}
	return s, nil
}

func (reader) Quote(name string) string { return quote(name) }

// snapshot is a sqlreader.Session.
type snapshot struct {
	conn
	utc, local string
}

func (s *snapshot) Now() (utc, local string) { return s.utc, s.local }

var (
	exact = sqlreader.Field{Append: sqlreader.AppendNumber, Cursor: column.Decimal}
	// nested leaves arrays and composites to the server, which knows their parts.
	nested = sqlreader.Field{Before: "to_json(", After: ")", Append: sqlreader.AppendJSON}

	// fields has the types that are not read as their text. The server reports a domain as its base type.
	fields = map[uint32]sqlreader.Field{
		int2OID: exact, int4OID: exact, int8OID: exact, numericOID: exact,
		oidOID:         {Append: sqlreader.AppendNumber},
		float4OID:      {Append: sqlreader.AppendNumber},
		float8OID:      {Append: sqlreader.AppendNumber},
		moneyOID:       {Append: sqlreader.AppendNumber, After: "::numeric"},
		boolOID:        {Append: appendBoolean},
		byteaOID:       {Append: appendBytes},
		jsonOID:        {Append: sqlreader.AppendJSON},
		jsonbOID:       {Append: sqlreader.AppendJSON},
		dateOID:        {Append: sqlreader.AppendText, Cursor: column.Date},
		timestampOID:   {Append: sqlreader.AppendDatetime, Cursor: column.Datetime},
		timestamptzOID: {Append: sqlreader.AppendTimestamp, Cursor: column.Timestamp},
		recordOID:      nested, recordsOID: nested,
	}
)

func (s *snapshot) Describe(ctx context.Context, query string) ([]sqlreader.Field, error) {
	// Rights are checked only when a statement runs.
	if _, _, err := s.query(ctx, query); isState(err, "42501") {
		return nil, fmt.Errorf("%w; the user needs the rights SELECT on the table and USAGE on its schema", err)
	} else if err != nil {
		return nil, err
	}
	description, err := s.pg.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, failure(err)
	}
	types := []byte("{0")
	for _, f := range description.Fields {
		types = fmt.Append(types, ",", f.DataTypeOID)
	}
	rows, _, err := s.query(ctx, "SELECT oid FROM pg_type WHERE oid = ANY ($1) AND typcategory IN ('A', 'C')", string(types)+"}")
	isNested := map[string]bool{}
	for _, row := range rows {
		isNested[row[0]] = true
	}
	described := make([]sqlreader.Field, len(description.Fields))
	for i, f := range description.Fields {
		field, known := fields[f.DataTypeOID]
		if isNested[fmt.Sprint(f.DataTypeOID)] {
			field = nested
		} else if !known {
			field.Append = sqlreader.AppendText
		}
		field.Name = f.Name
		described[i] = field
	}
	return described, err
}

// writers finds who has written to the tables on which this session has a lock. Any
// user sees locks, but only some see when another's transaction began.
const writers = `SELECT theirs.virtualtransaction FROM pg_locks ours
	JOIN pg_class c ON c.oid = ours.relation AND c.relkind IN ('r', 'p') AND c.relnamespace <> 'pg_catalog'::regnamespace
	JOIN pg_locks theirs ON (theirs.database, theirs.relation) = (ours.database, ours.relation) AND theirs.mode = 'RowExclusiveLock'
	LEFT JOIN pg_stat_activity a ON a.pid = theirs.pid
	WHERE ours.pid = pg_backend_pid() AND (a.xact_start > now() - make_interval(secs => $1)) IS NOT TRUE`

func (s *snapshot) Writers(ctx context.Context, age time.Duration) ([]string, error) {
	rows, _, err := s.query(ctx, writers, int64(age.Seconds()))
	if isState(err, "42501") { // a server may hide these views
		return nil, nil
	}
	return slices.Concat(rows...), err
}

func (s *snapshot) Rows(ctx context.Context, query string, each func([][]byte) error) error {
	result := s.pg.ExecParams(ctx, query, nil, nil, nil, nil)
	for result.NextRow() {
		if err := each(result.Values()); err != nil {
			return err // closing the result would read all the rest
		}
	}
	_, err := result.Close()
	return failure(err)
}

func appendBoolean(dst, text []byte) ([]byte, error) {
	return strconv.AppendBool(dst, string(text) == "t"), nil
}

// appendBytes turns \x and hex digits into base64.
func appendBytes(dst, text []byte) ([]byte, error) {
	raw, err := hex.AppendDecode(nil, text[min(len(text), len(`\x`)):])
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"'), err
}
