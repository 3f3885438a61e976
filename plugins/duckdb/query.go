package duckdb

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	capi "github.com/duckdb/duckdb-go/v2/mapping"
)

// Query opens a file read-only and returns the column names and rows of one
// query. Values are as DuckDB casts them to text, in UTC, and null is "NULL".
// It waits a few seconds for a commit in progress.
func Query(ctx context.Context, path, sql string) (names []string, rows [][]string, err error) {
	if missing(path) {
		return nil, nil, fmt.Errorf("there is no database at %s", path)
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	var db capi.Database
	err = hold(ctx, time.Now().Add(busyWait), func() (err error) {
		db, err = openDatabase(path, map[string]string{"access_mode": "read_only"})
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	defer letGo()
	defer capi.Close(&db)
	c, err := connect(ctx, db)
	if err != nil {
		return nil, nil, err
	}
	defer c.close()
	// query() takes one SELECT, with or without a semicolon or comment at its end.
	return c.query(ctx, "FROM query($1)", sql)
}
