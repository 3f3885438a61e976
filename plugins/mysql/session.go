package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	client "github.com/go-sql-driver/mysql"

	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/sqlreader"
)

// session is a sqlreader.Session.
type session struct {
	conn
	utc, local string
	isMariaDB  bool
}

func (s *session) begin(ctx context.Context) error {
	err := s.Rows(ctx, "SELECT UTC_TIMESTAMP(), NOW(), VERSION() LIMIT 1", func(row [][]byte) error {
		s.utc, s.local, s.isMariaDB = string(row[0]), string(row[1]), strings.Contains(string(row[2]), "MariaDB")
		return nil
	})
	if err != nil {
		return err
	}
	for _, statement := range []string{
		// A server may cut every result short, and by default it hangs up on a
		// reader that pauses for a minute, as we do while the daemon is behind.
		"SET NAMES utf8mb4, time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600, lock_wait_timeout = 20",
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
		"START TRANSACTION WITH CONSISTENT SNAPSHOT",
	} {
		if _, err := s.ExecContext(ctx, statement, nil); err != nil {
			return failure(err)
		}
	}
	return nil
}

func (s *session) Now() (utc, local string) { return s.utc, s.local }

func (s *session) Describe(ctx context.Context, query string) ([]sqlreader.Field, error) {
	rows, err := s.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, failure(err)
	}
	var fields []sqlreader.Field
	for i, name := range rows.Columns() {
		field := s.field(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
		field.Name = name
		fields = append(fields, field)
	}
	return fields, failure(rows.Close())
}

func (s *session) field(typeName string) sqlreader.Field {
	switch strings.TrimPrefix(typeName, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "DECIMAL":
		return sqlreader.Field{Append: sqlreader.AppendNumber, Cursor: column.Decimal}
	case "DOUBLE", "YEAR":
		return sqlreader.Field{Append: sqlreader.AppendNumber}
	case "FLOAT":
		// The server writes a FLOAT with only six digits, but a DOUBLE with all.
		return sqlreader.Field{After: " + 0e0", Append: appendSingle}
	case "BIT":
		return sqlreader.Field{Append: appendBits}
	case "DATE":
		return sqlreader.Field{Append: sqlreader.AppendText, Cursor: column.Date}
	case "DATETIME":
		return sqlreader.Field{Append: sqlreader.AppendDatetime, Cursor: column.Datetime}
	case "TIMESTAMP":
		return sqlreader.Field{Append: sqlreader.AppendTimestamp, Cursor: column.Timestamp}
	case "JSON":
		return sqlreader.Field{Append: sqlreader.AppendJSON}
	case "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "VECTOR":
		return sqlreader.Field{Append: appendBytes}
	case "GEOMETRY":
		return sqlreader.Field{Before: "ST_AsText(", After: ")", Append: sqlreader.AppendText}
	case "TEXT", "MEDIUMTEXT", "LONGTEXT":
		if s.isMariaDB {
			// MariaDB reports JSON as text, but quotes only real text when it
			// builds JSON. For a result that is too large, it gives null.
			return sqlreader.Field{Before: "COALESCE(JSON_ARRAY(", After: "), '')", Append: appendElement}
		}
	}
	return sqlreader.Field{Append: sqlreader.AppendText}
}

// Writers cannot tell tables apart, and sees none without the right PROCESS.
func (s *session) Writers(ctx context.Context, age time.Duration) (names []string, err error) {
	// The start is in the zone of the server's machine, or of the session, by version.
	if _, err := s.ExecContext(ctx, "SET time_zone = 'SYSTEM'", nil); err != nil {
		return nil, failure(err)
	}
	err = s.Rows(ctx, fmt.Sprintf("SELECT trx_id FROM information_schema.innodb_trx WHERE trx_rows_modified > 0 AND trx_started <= NOW() - INTERVAL %d SECOND", age/time.Second),
		func(row [][]byte) error {
			names = append(names, string(row[0]))
			return nil
		})
	if said, ok := errors.AsType[*client.MySQLError](err); ok && said.Number == rightDenied {
		return nil, nil
	}
	return names, err
}

func (s *session) Rows(ctx context.Context, query string, each func([][]byte) error) error {
	rows, err := s.QueryContext(ctx, query, nil)
	if err != nil {
		return failure(err)
	}
	width := len(rows.Columns())
	values, texts, numbers := make([]driver.Value, width), make([][]byte, width), make([][]byte, width)
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return failure(rows.Close())
		} else if err != nil {
			return failure(err)
		}
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				texts[i] = nil
			case []byte:
				texts[i] = value
			case int64:
				numbers[i] = strconv.AppendInt(numbers[i][:0], value, 10)
				texts[i] = numbers[i]
			case float64:
				numbers[i] = column.AppendFloat(numbers[i][:0], value)
				texts[i] = numbers[i]
			default:
				return errors.New("a column's type changed during the read")
			}
		}
		if err := each(texts); err != nil {
			return err // closing the rows would read all the rest
		}
	}
}

func appendSingle(dst, text []byte) ([]byte, error) {
	f, err := strconv.ParseFloat(string(text), 64)
	return strconv.AppendFloat(dst, f, 'g', -1, 32), err
}

func appendBits(dst, bits []byte) ([]byte, error) {
	return new(big.Int).SetBytes(bits).Append(dst, 10), nil
}

func appendBytes(dst, raw []byte) ([]byte, error) {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"'), nil
}

// appendElement writes the one element of a JSON array.
func appendElement(dst, array []byte) ([]byte, error) {
	if len(array) < len("[]") {
		return append(dst, "null"...), errors.New("the value is larger than the server's max_allowed_packet")
	}
	element := array[1 : len(array)-1]
	if !jsontext.Value(element).IsValid() {
		// MariaDB's check of JSON is lax, and can be turned off.
		return sqlreader.AppendText(dst, element)
	}
	return append(dst, element...), nil
}
