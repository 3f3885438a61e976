package duckdb

import (
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/duckdb"), daemontest.New(t, "duckdb", daemontest.Plugin(t, "duckdb"))
	p.TryDestination(page.Take(t, "hcl", `destination "warehouse"`), nil)
	if printed, shown := p.Shell("", page.Take(t, "console", "query")); printed != shown {
		t.Errorf("the page shows\n%s\nbut this is printed:\n%s", shown, printed)
	}
}
