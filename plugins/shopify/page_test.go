package shopify

import (
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/shopify"), daemontest.New(t, "shopify", daemontest.Plugin(t, "shopify"))
	p.Env = []string{"SHOPIFY_CLIENT_ID=" + polltest.ClientID, "SHOPIFY_CLIENT_SECRET=" + polltest.ClientSecret}
	s := newShop(t)
	s.add("orders", 1, hour(1), object{"name": "#1001", "lineItems": []object{s.node("LineItem", 1, object{
		"sku": "MUG", "quantity": 2, "originalUnitPriceSet": object{"shopMoney": object{"amount": "12.5"}},
	})}})
	p.Try(page.Take(t, "hcl", `source "orders"`), settings{"endpoint": s.URL})
	p.WantRows("SELECT order_name, sku, quantity, price FROM order_lines", "#1001|MUG|2|12.500")
}
