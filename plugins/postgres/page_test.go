package postgres

import (
	"slices"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/plugins/postgres/pgtest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/postgres"), daemontest.New(t, "postgres", daemontest.Plugin(t, "postgres"))
	p.Env = []string{"SHOP_PASSWORD=" + pgtest.Password}
	server.Query(t, "CREATE TABLE orders AS SELECT 1 AS id, 'Buyer@Example.com' AS email, 19.90 AS total, now() AS updated_at")
	defer server.Query(t, "DROP TABLE orders; DROP SCHEMA IF EXISTS reports CASCADE")
	p.Try(page.Take(t, "hcl", `source "orders"`), server.Settings())
	if got := server.Query(t, "SELECT id, email, total FROM reports.orders"); !slices.Equal(got, []string{"1|buyer@example.com|19.90"}) {
		t.Errorf("the table holds %q", got)
	}
}
