package singer

import (
	"os"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/singer"), daemontest.New(t, "singer", daemontest.Plugin(t, "singer"))
	tap := page.Take(t, "python", "--discover")
	p.Write("tap.py", tap)
	p.Try(page.Take(t, "hcl", `source "orders"`), nil)
	p.WantRows("SELECT id, total FROM orders", "1|19.90")

	// The same tap stands in for the published one.
	p.Env = []string{"GOOGLE_ADS_REFRESH_TOKEN=the-refresh-token"}
	p.Write("google-ads.json", `{"customer_ids": "1"}`)
	p.Write("taps/ads/bin/tap-google-ads", "#!/usr/bin/env python3\n"+strings.ReplaceAll(tap, "orders", "campaigns"))
	must(t, os.Chmod(p.Path("taps/ads/bin/tap-google-ads"), 0o700))
	p.Try(p.Source("source.id", page.Take(t, "hcl", "tap-google-ads")), nil)
	p.WantRecord("s", "1", "19.90")
}
