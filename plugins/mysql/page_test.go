package mysql

import (
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/mysql"), daemontest.New(t, "mysql", daemontest.Plugin(t, "mysql"))
	p.Env = []string{"SHOP_PASSWORD=" + password}
	run(t, `CREATE OR REPLACE TABLE orders AS SELECT 1 AS id, 19.90 AS total, TIMESTAMP '2025-01-31 10:00:00' AS updated_at;
		ALTER TABLE orders MODIFY updated_at timestamp;
		CREATE OR REPLACE TABLE products (sku text, price decimal(9, 2), listed boolean);
		INSERT INTO products VALUES ('A', 1.5, true), ('B', 2, true)`)
	p.Try(page.Take(t, "hcl", `source "orders"`), map[string]any{"host": database().Settings["host"], "port": server.Port, "user": "reader"})
	p.WantRows("SELECT id, total, updated_at FROM orders", "1|19.90|2025-01-31 17:00:00+00")
	run(t, "UPDATE products SET listed = false WHERE sku = 'B'")
	p.Run(0, "run")
	p.WantRows("SELECT sku, price FROM products", "A|1.50")
}
