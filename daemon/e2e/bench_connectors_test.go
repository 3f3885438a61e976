package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/plugins/postgres/pgtest"
)

func postgresConfig(server *pgtest.Server, lines ...string) string {
	for name, setting := range server.Settings() {
		lines = append(lines, fmt.Sprintf("%s = %#v", name, setting))
	}
	return "plugin = \"postgres\"\nconfig {\n" + strings.Join(lines, "\n") + "\n}"
}

// BenchmarkPostgres loads the headline orders into PostgreSQL, and reads that table back,
// each beside psql's \copy of the same rows.
func BenchmarkPostgres(b *testing.B) {
	server := pgtest.Start(b, "fsync=on")
	p, f := ordersProject(b, source("orders"), files, toFiles), figures{}
	psql := func(command string) float64 {
		return p.measure(exec.Command(filepath.Join(server.Bin, "psql"), "-X", "-v", "ON_ERROR_STOP=1", server.URL(), "-c", command)).seconds
	}
	intoFiles := p.read("main.hcl")
	intoPostgres := strings.Replace(intoFiles, files, block("destination", "files", postgresConfig(server)), 1)
	for range benchRounds {
		server.Query(b, "DROP TABLE IF EXISTS orders, copied")
		p.config(intoPostgres)
		load := p.firstLoad().seconds
		p.equal(server.Query(b, "SELECT count(*) FROM orders"), []int{publishedOrders})
		f.add("load-s", load)
		f.add("replay-s", p.time("replay", "orders").seconds)

		p.config(intoFiles)
		server.Query(b, "CREATE TABLE copied (LIKE orders)")
		server.Query(b, "VACUUM orders")
		copyOut := psql(`\copy orders TO 'orders.csv' CSV`)
		f.add("load/(files+copy)", load/(p.firstLoad().seconds+psql(`\copy copied FROM 'orders.csv' CSV`)))

		p.config(block("source", "orders", `identity = ["source.order_id"]`, postgresConfig(server, `table = "orders"`)))
		read := p.firstLoad().seconds
		p.equal(p.status().Sources["orders"].Records, publishedOrders)
		f.add("read-s", read)
		f.add("read-rate/copy-rate", copyOut/read)
	}
	f.report(b)
}

// BenchmarkFormats stores the same flat records from each format, few and many.
func BenchmarkFormats(b *testing.B) {
	const columns = "id = integer; email = string; city = string; status = string; quantity = integer; price = decimal(9, 2); placed_at = timestamp; note = string"
	for _, records := range []int{100, 500_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			p, f, formats := benchProject(b), figures{}, []string{"jsonl", "csv", "parquet"}
			p.generate("in/s-1.jsonl", records, func(w io.Writer, dice *rand.Rand, i int) {
				fmt.Fprintf(w, `{"id":%d,"email":"customer%d@example.com","city":%q,"status":"paid","quantity":%d,"price":%s,"placed_at":"2025-03-%02dT10:%02d:00Z","note":"%x"}`+"\n",
					i, dice.IntN(1e5), pick(dice, "Köln", "Bristol", "Québec"), dice.IntN(9), cents(dice.IntN(20000)), 1+i%28, i%60, dice.Uint64())
			})
			// Reprise writes the three files itself.
			blocks := []string{source("s")}
			for _, format := range formats {
				blocks = append(blocks, block("destination", format, `plugin = "file"`, "config {", `path = "made"`, `format = "`+format+`"`, "}"),
					output(format, "source.s", columns, "destination = destination."+format))
			}
			p.config(blocks...)
			p.time("run")
			for range 3 * benchRounds { // the differences are smaller than the noise of one round
				for _, format := range formats {
					p.config(block("source", "s", `plugin = "file"`, `identity = ["source.id"]`, fmt.Sprintf(`config { path = "made/%s/*.%[1]s" }`, format)))
					f.add(format+"-records/s", float64(records)/p.firstLoad().seconds)
					p.equal(p.status().Sources["s"].Records, records)
				}
			}
			f.report(b)
		})
	}
}
