package postgres

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/plugins/postgres/pgtest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/conformance"
)

func TestConformance(t *testing.T) {
	built := daemontest.Plugin(t, "postgres")
	// The plugin runs among variables that would break it if it read them.
	binary := filepath.Join(t.TempDir(), "plugin")
	script := fmt.Sprintf("#!/bin/sh\nPGSERVICE=missing PGTARGETSESSIONATTRS=standby PGPASSWORD=%s exec '%s'\n", pgtest.Password, built)
	check(t, os.WriteFile(binary, []byte(script), 0o700))
	denied := conformance.Settings{"password": "not-the-password"}

	t.Run("destination", func(t *testing.T) {
		point := regexp.MustCompile(`"\(([-\d.e]+),([-\d.e]+)\)"`)
		conformance.Destination{
			Binary:   binary,
			Settings: with(server.Settings(), map[string]any{"schema": "The kit's"}),
			Mistakes: conformance.Mistakes{Denied: denied, Bad: conformance.Settings{
				"host": "postgres://127.0.0.1/shop", "port": 0, "database": "missing", "password": "", "schema": "", "tls_ca": "ca.pem",
			}},
			Read: func(t *testing.T, table sdk.Table) []string {
				rows := server.Query(t, `SET timezone = UTC; SET extra_float_digits = 3; SELECT to_json(whole_row) FROM "The kit's".`+quote(table.Name)+" AS whole_row")
				for i, row := range rows {
					rows[i] = point.ReplaceAllString(row, `"POINT($1 $2)"`)
				}
				return rows
			},
			Drop:   func(t *testing.T, table string) { server.Query(t, `DROP TABLE "The kit's".`+quote(table)) },
			Limits: conformance.NoNUL,
			Refused: []conformance.Value{
				{Type: column.Type{Kind: column.UUID}, JSON: `"no UUID"`},
				{Type: column.Type{Kind: column.JSON}, JSON: `"[\"\\u0000\"]"`},
				{Type: column.Type{Kind: column.JSON}, JSON: `"1e999999"`},
				{Type: listOf(text), JSON: `["a","\u0000"]`},
			},
		}.Test(t)
	})

	t.Run("under the daemon", func(t *testing.T) {
		logging := pgtest.Start(t, "log_statement=all")
		daemontest.Destination{
			Name: "postgres", Type: "string", Refused: `"a\u0000b"`, Reason: "NUL",
			Kit: conformance.Destination{Binary: built, Settings: logging.Settings(), Read: func(t *testing.T, table sdk.Table) []string {
				return logging.Query(t, "SELECT to_json(t) FROM "+quote(table.Name)+" AS t")
			}},
			Activity: func() int {
				log, err := os.ReadFile(filepath.Join(logging.Folder, "server.log"))
				check(t, err)
				return bytes.Count(log, []byte("LOG:  statement")) + bytes.Count(log, []byte("LOG:  execute"))
			},
		}.Test(t)
	})

	t.Run("source", func(t *testing.T) {
		add := func(t *testing.T, rows string) []string {
			return server.Query(t, "INSERT INTO kit VALUES "+rows+" RETURNING to_json(kit)")
		}
		server.Query(t, "DROP TABLE IF EXISTS kit; CREATE TABLE kit (id int, day date)")
		conformance.Source{
			Binary:   binary,
			Settings: with(server.Settings(), map[string]any{"table": "public.kit", "cursor": "day"}),
			Mistakes: conformance.Mistakes{Denied: denied, Bad: conformance.Settings{"table": "missing", "cursor": "missing", "query": "SELECT 1", "overlap_ids": -1}},
			Records:  add(t, "(1, '2025-03-01'), (2, '2025-01-01'), (3, '2025-02-01'), (4, '2025-02-01'), (5, NULL), (6, '2025-04-01')"),
			Add:      func(t *testing.T) []string { return add(t, "(7, '2025-04-01'), (8, NULL), (9, '2025-05-01')") },
			Idle:     conformance.Settings{"table": nil, "cursor": nil, "query": "SELECT pg_sleep(60)"},
		}.Test(t)
	})
}
