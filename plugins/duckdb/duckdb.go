// Package duckdb is the destination that keeps tables in a DuckDB file.
//
// Commits are staged in an instance of DuckDB that lives in memory. The file is
// attached to it only for the transaction, so that users can open it in between.
package duckdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	capi "github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

// Settings is the config block of a duckdb destination.
type Settings struct {
	Path     string `setting:"path,required" doc:"The database file. It is created, with its folder, if it is missing."`
	MemoryMB int    `setting:"memory_mb" default:"1024" doc:"The memory that DuckDB may use before it spills to disk, in megabytes."`
}

const (
	// catalog is our name for the file. DuckDB's own choice, the file's name,
	// may also be a schema's.
	catalog     = "warehouse"
	stateSchema = "_reprise"

	// DuckDB's guidance is at least 125 MB for each thread.
	megabytesPerThread = 128
)

// New returns the destination for these settings. It touches nothing.
func New(settings Settings) (sdk.Destination, error) {
	path := settings.Path
	if path == "" || path == ":memory:" || strings.HasPrefix(path, "md:") || strings.Contains(path, "://") || strings.HasSuffix(path, "/") {
		return nil, &sdk.SettingError{Setting: "path", Reason: `must name a file on this machine, such as "warehouse.duckdb"`}
	}
	if settings.MemoryMB < megabytesPerThread {
		return nil, &sdk.SettingError{Setting: "memory_mb", Reason: fmt.Sprintf("must be at least %d", megabytesPerThread)}
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return sqlwriter.New(&dialect{file: file{path: path}, memoryMB: settings.MemoryMB}), nil
}

// dialect is the sqlwriter.Dialect of one file.
type dialect struct {
	file
	memoryMB int

	// Sessions that overlap share one instance, and so one memory limit. The
	// last one closes it, which frees its memory and removes what it spilled.
	mu       sync.Mutex
	sessions int
	db       capi.Database
}

func (d *dialect) Connect(ctx context.Context) (sqlwriter.Session, error) {
	db, err := d.acquire()
	if err != nil {
		return nil, err
	}
	c, err := connect(ctx, db)
	if err != nil {
		d.release()
		return nil, err
	}
	return &session{dialect: d, conn: c}, nil
}

func (d *dialect) acquire() (_ capi.Database, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sessions == 0 {
		d.db, err = openDatabase("", map[string]string{
			"memory_limit":   strconv.Itoa(d.memoryMB) + "MiB",
			"threads":        strconv.Itoa(min(runtime.GOMAXPROCS(0), d.memoryMB/megabytesPerThread)),
			"temp_directory": d.path + scratchMark + rand.Text(),
		})
		if err != nil {
			return d.db, err
		}
	}
	d.sessions++
	return d.db, nil
}

func (d *dialect) release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sessions--; d.sessions == 0 {
		capi.Close(&d.db)
	}
}

func (*dialect) Target(table string) sqlwriter.Name {
	return sqlwriter.Name{Schema: "main", Table: table}
}

func (*dialect) State(table string) sqlwriter.Name {
	// The suffix keeps tools that list every schema from showing a name twice.
	return sqlwriter.Name{Schema: stateSchema, Table: table + "_state"}
}

func (*dialect) Fold(name string) string             { return fold(name) }
func (*dialect) Quote(name string) string            { return quote(name) }
func (*dialect) Qualify(table sqlwriter.Name) string { return qualify(table) }
func (*dialect) Parameter(n int) string              { return "$" + strconv.Itoa(n) }
func (*dialect) Type(t column.Type) string           { return typeName(t) }

func (*dialect) Create(table sqlwriter.Name, definition string) []sqlwriter.Statement {
	return []sqlwriter.Statement{
		{SQL: "CREATE SCHEMA IF NOT EXISTS " + catalog + "." + quote(table.Schema)},
		{SQL: "CREATE TABLE " + qualify(table) + " " + definition},
	}
}

func (*dialect) Widen(table sqlwriter.Name, from sqlwriter.Column, to column.Type) []sqlwriter.Statement {
	// DuckDB casts structs by field name, at any depth, and fills new fields with null.
	return []sqlwriter.Statement{{SQL: "ALTER TABLE " + qualify(table) + " ALTER COLUMN " + quote(from.Name) + " TYPE " + typeName(to)}}
}

// fold lowers ASCII letters only, as DuckDB does.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func qualify(table sqlwriter.Name) string {
	return catalog + "." + quote(table.Schema) + "." + quote(table.Table)
}
