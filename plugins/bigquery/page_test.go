package bigquery

import (
	"testing"

	"github.com/reprise-data/reprise/plugins/bigquery/internal/fake"
	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/bigquery"), daemontest.New(t, "bigquery", daemontest.Plugin(t, "bigquery"))
	w := newWarehouse(t)
	p.Write("service-account.json", w.Key)
	p.TryDestination(page.Take(t, "hcl", `destination "warehouse"`), map[string]any{"dataset": fake.Dataset, "endpoint": w.Endpoint, "storage_endpoint": w.StorageEndpoint})
	if rows := read(t, w.user().Table("order_lines")); len(rows) != 1 || w.metadata("order_lines").TimePartitioning.Field != "created_at" {
		t.Errorf("the table holds %v, or is not partitioned", rows)
	}
	p.WantSkipped(page.Take(t, "console", "go test"))
}
