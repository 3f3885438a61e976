package shopify

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/poll"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

type settings = polltest.Settings

const id = "legacyResourceId"

var epoch = time.Now().Add(-48 * time.Hour).Truncate(time.Second)

func hour(n int) time.Time { return epoch.Add(time.Duration(n) * time.Hour) }

func (s *shop) daemon(resource string, more settings) *polltest.Daemon {
	return &polltest.Daemon{Role: sdk.NewSource(New), Settings: polltest.With(settings{
		"shop": "acme", "endpoint": s.URL, "resource": resource, "access_token": accessToken, "retry_wait": "1ms",
	}, more)}
}

var byClient = settings{"access_token": nil, "client_id": polltest.ClientID, "client_secret": polltest.ClientSecret}

// withOrders makes a shop with orders 1 to n, an hour apart.
func withOrders(t testing.TB, n int) *shop {
	s := newShop(t)
	for i := 1; i <= n; i++ {
		s.add("orders", int64(i), hour(i), object{"lineItems": s.many("LineItem", 2)})
	}
	return s
}

func TestEveryListIsReadWhole(t *testing.T) {
	s := withOrders(t, 12)
	s.add("orders", 99, hour(20), object{"lineItems": s.many("LineItem", 300), "shippingLines": s.many("ShippingLine", 3), "refunds": []object{
		s.node("Refund", 1, object{"refundLineItems": s.many("RefundLineItem", 260), "orderAdjustments": s.many("OrderAdjustment", 2)}),
		s.node("Refund", 2, object{"refundShippingLines": s.many("RefundShippingLine", 2)}),
	}})
	for i, n := range []int{0, 10, 11, 2048} {
		s.add("products", int64(i), hour(i), object{"variants": s.many("ProductVariant", n)})
		s.add("inventoryItems", int64(i), hour(-i), object{"inventoryLevels": s.many("InventoryLevel", n/4)})
		s.add("customers", int64(i), hour(i), object{"firstName": `Zoë "Z"`})
	}
	for _, resource := range []string{"orders", "products", "customers", "inventory"} {
		d := s.daemon(resource, nil)
		if err := errors.Join(d.Check(t), d.Read(t)); err != nil || len(d.Warnings) > 0 {
			t.Fatal(resource, err, d.Warnings)
		}
		if want := s.whole(resource); len(want) < 4 || !slices.Equal(d.Records, want) {
			t.Errorf("%s:\n got %.2000s\nwant %.2000s", resource, d.Records, want)
		}
	}
	if s.tooCostly == 0 || s.tooCostly > 12 {
		t.Errorf("%d queries cost too much, want about one of each kind", s.tooCostly)
	}
}

func TestValuesAreKeptAsWritten(t *testing.T) {
	s := newShop(t)
	s.add("orders", 9007199254740993, hour(0), object{
		"poNumber":      "PO-7",
		"totalPriceSet": object{"shopMoney": object{"amount": "12345678901234567890.10"}},
		"lineItems":     []object{{"sku": "00123"}},
	})
	d := s.daemon("orders", settings{"extra_fields": "poNumber"})
	d.Want(t, id, "9007199254740993")
	for _, want := range []string{`"totalPriceSet":{"shopMoney":{"amount":"12345678901234567890.10"`, `"lineItems":[{"id":"text","sku":"00123",`, `"refunds":[]`, `"poNumber":"PO-7"`} {
		if !strings.Contains(d.Records[0], want) {
			t.Errorf("%s lacks %s", d.Records[0], want)
		}
	}
	d.Settings["extra_fields"] = "nonesuch"
	polltest.WantError(t, d.Check(t), "nonesuch")
}

func TestShortAndEmptyPages(t *testing.T) {
	s := withOrders(t, 5)
	s.shortPages = []int{2, 1, 0, 2}
	s.daemon("orders", nil).Want(t, id, "1 2 3 4 5")
}

func TestPagingLoops(t *testing.T) {
	for name, next := range map[string]map[string]string{"same": {"": "a", "a": "a"}, "cycle": {"": "a", "a": "b", "b": "a"}} {
		s := newShop(t)
		s.before = func(w http.ResponseWriter, v variables) bool {
			fmt.Fprintf(w, `{"data":{"list":{"nodes":[{"id":"1"}],"pageInfo":{"hasNextPage":true,"endCursor":%q}}}}`, next[v.After])
			return true
		}
		if err := s.daemon("customers", nil).Read(t); !errors.Is(err, poll.ErrPagingLoop) {
			t.Errorf("%s: %v", name, err)
		}
	}
	s := newShop(t)
	s.add("products", 1, hour(0), object{"variants": s.many("ProductVariant", 11)})
	s.before = func(w http.ResponseWriter, v variables) bool {
		if v.ID != "" {
			fmt.Fprintf(w, `{"data":{"node":{"list":{"nodes":[],"pageInfo":{"hasNextPage":true,"endCursor":%q}}}}}`, v.After)
		}
		return v.ID != ""
	}
	polltest.WantError(t, s.daemon("products", nil).Read(t), "the variants of gid://shopify/Product/1", "circles")
}

func TestFailures(t *testing.T) {
	partial := `"data":{"list":{"nodes":[{"legacyResourceId":"bad"}],"pageInfo":{"hasNextPage":false}}}`
	for name, c := range map[string]struct {
		status     int
		body, want string
		mayPass    bool
	}{
		"down":             {503, "later", "503", true},
		"frozen":           {402, "", "bill", false},
		"errors with data": {200, `{"errors":[{"message":"Timeout"}],` + partial + `}`, "Timeout", false},
		"internal":         {200, `{"errors":[{"message":"Oops","extensions":{"code":"INTERNAL_SERVER_ERROR"}}]}`, "Oops", true},
		"no data":          {200, `{}`, "no data", false},
		"no cursor":        {200, `{"data":{"list":{"nodes":[],"pageInfo":{"hasNextPage":true}}}}`, "next page", true},
	} {
		for _, halfway := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " halfway ", halfway), func(t *testing.T) {
				s := withOrders(t, 5)
				s.before = func(w http.ResponseWriter, v variables) bool {
					if halfway && v.After == "" {
						return false
					}
					http.Error(w, c.body, c.status)
					return true
				}
				d := s.daemon("orders", settings{"page_size": 2})
				err := d.Read(t)
				polltest.WantError(t, err, c.want)
				kept, rest := "", "1 2 3 4 5"
				if halfway {
					kept, rest = "1 2", "3 4 5"
				}
				if got := d.Values(t, id); got != kept || sdk.IsRetryable(err) != c.mayPass || (d.Checkpoint != nil) != halfway {
					t.Fatalf("kept %q at %s after %#v", got, d.Checkpoint, err)
				}
				s.before = nil
				d.Want(t, id, rest)
			})
		}
	}
}

func TestAForgottenCursorBeginsThePassAgain(t *testing.T) {
	s := withOrders(t, 3)
	s.before = func(w http.ResponseWriter, v variables) bool { return v.After != "" }
	d := s.daemon("orders", settings{"page_size": 2})
	polltest.WantError(t, d.Read(t), "not JSON")
	s.before, d.Checkpoint = nil, []byte(strings.Replace(string(d.Checkpoint), "|", "", 1))
	d.Want(t, id, "1 2 3")
}

func TestTiesAndLateArrivals(t *testing.T) {
	s := withOrders(t, 3)
	d := s.daemon("orders", settings{"start": stamp(hour(2))})
	d.Want(t, id, "2 3")
	s.add("orders", 4, hour(3), nil)
	s.add("orders", 5, hour(3).Add(-9*time.Minute), nil)
	d.Want(t, id, "5 3 4")
}

func TestAChildDoesNotMoveTheCursor(t *testing.T) {
	s := newShop(t)
	s.add("orders", 1, hour(1), object{"refunds": []object{s.node("Refund", 1, object{"updatedAt": stamp(hour(30))})}})
	d := s.daemon("orders", nil)
	d.Want(t, id, "1")
	s.add("orders", 2, hour(2), nil)
	d.Want(t, id, "1 2")
}

func TestInventoryIsReadThoughItsItemsHaveNotChanged(t *testing.T) {
	s := newShop(t)
	quantity := object{"name": "available", "quantity": 5}
	s.add("inventoryItems", 1, hour(1), object{"inventoryLevels": []object{{"quantities": []object{quantity}}}})
	s.add("inventoryItems", 2, hour(9), nil)
	d := s.daemon("inventory", nil)
	d.Want(t, id, "1 2")
	quantity["quantity"] = 4
	if d.Want(t, id, "1 2"); !strings.Contains(d.Records[0], `{"name":"available","quantity":4}`) {
		t.Error(d.Records[0])
	}
}

func TestChangesDuringTheFirstLoad(t *testing.T) {
	s := withOrders(t, 4)
	gone := s.add("orders", 5, hour(5), object{"lineItems": s.many("LineItem", 6)})
	s.before = func(_ http.ResponseWriter, v variables) bool {
		if v.ID != "" {
			delete(s.nodes, v.ID)
			s.lists["orders"] = slices.DeleteFunc(s.lists["orders"], func(o object) bool { return o["id"] == gone["id"] })
		} else if strings.HasSuffix(v.After, "|2") {
			s.lists["orders"][0]["updatedAt"] = stamp(time.Now().Add(time.Hour))
		}
		return false
	}
	d := s.daemon("orders", settings{"page_size": 2})
	d.Want(t, id, "1 2 3 4 1")
	s.before = nil
	s.add("orders", 6, time.Now(), nil)
	d.Want(t, id, "6 1")
}

func TestMoreThanASearchGives(t *testing.T) {
	const n = 25_300
	for resource, root := range map[string]string{"customers": "customers", "inventory": "inventoryItems"} {
		t.Run(resource, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			for i := range n {
				s.add(root, int64(i), epoch.Add(time.Duration(i/7)*time.Second), nil)
			}
			d := s.daemon(resource, settings{"page_size": 250, "personal_data": false})
			if err := d.Read(t); err != nil {
				t.Fatal(err)
			}
			slices.Sort(d.Records)
			if got := len(slices.Compact(d.Records)); got != n || len(s.filters) != 2 {
				t.Errorf("%d records from the searches %q", got, s.filters)
			}
		})
	}
}

func TestThrottling(t *testing.T) {
	const all = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20"
	t.Run("the bucket is not overdrawn", func(t *testing.T) {
		s := withOrders(t, 20)
		s.bucket = bucket{1000, 1000, 1000, time.Now()}
		if s.daemon("orders", nil).Want(t, id, all); s.throttled > 1 {
			t.Errorf("throttled %d times", s.throttled)
		}
	})
	t.Run("another source empties it", func(t *testing.T) {
		s := withOrders(t, 20)
		s.bucket.perSecond = 5000
		s.before = func(_ http.ResponseWriter, v variables) bool {
			if v.After != "" {
				s.bucket.available, s.bucket.at, s.before = 0, time.Now(), nil
			}
			return false
		}
		if s.daemon("orders", settings{"retries": 1}).Want(t, id, all); s.throttled != 1 {
			t.Errorf("throttled %d times", s.throttled)
		}
	})
	t.Run("it is smaller than a query", func(t *testing.T) {
		s := withOrders(t, 20)
		s.bucket.size = 400
		s.daemon("orders", nil).Want(t, id, all)
		s.bucket.size = 50
		polltest.WantError(t, s.daemon("orders", nil).Read(t), "even for one record")
	})
}

func TestScopes(t *testing.T) {
	s := withOrders(t, 1)
	s.add("orders", 2, time.Now().AddDate(0, 0, -61), nil)
	s.scopes = []string{"write_orders"}
	d := s.daemon("orders", nil)
	if err := d.Check(t); err != nil || len(d.Warnings) != 3 || !d.Missed || !strings.Contains(d.Warnings[0], "read_all_orders, so Shopify hides orders older than 60 days") {
		t.Fatal(err, d.Warnings)
	}
	d.Want(t, id, "1")
	s.scopes = append(s.scopes, "read_all_orders")
	d.Want(t, id, "2 1")
	polltest.WantError(t, s.daemon("inventory", nil).Check(t), `"resource"`, "read_inventory")

	s.unapproved = true
	polltest.WantError(t, d.Check(t), "personal_data = false")
	d.Settings["personal_data"] = false
	d.Want(t, id, "2 1")
}

func TestASnapshotDoesNotDeleteOrdersThatAScopeHides(t *testing.T) {
	s := withOrders(t, 2)
	s.add("orders", 3, time.Now().AddDate(0, 0, -61), nil)
	p := daemontest.New(t, "shopify", daemontest.Plugin(t, "shopify"))
	p.Configure(`source "orders" {
		plugin   = "shopify"
		identity = ["source.id"]
		snapshot = true
		CONFIG
	}`, s.daemon("orders", nil).Settings)
	want := func(words string, change func()) {
		t.Helper()
		s.mu.Lock()
		change()
		s.mu.Unlock()
		if said := p.Run(0, "run"); !strings.Contains(said, words) {
			t.Fatalf("the run should say %q:\n%s", words, said)
		}
	}
	all := s.scopes
	p.Run(0, "run")
	want("lacks 1 of the stored records, but nothing was deleted", func() {
		s.scopes = slices.DeleteFunc(slices.Clone(all), func(scope string) bool { return scope == "read_all_orders" })
	})
	want("no longer has 1 record,", func() { s.scopes, s.lists["orders"] = all, s.lists["orders"][1:] })
}

func TestARetiredVersionIsReported(t *testing.T) {
	d := withOrders(t, 1).daemon("orders", settings{"api_version": "2024-01"})
	if d.Want(t, id, "1"); len(d.Warnings) == 0 || d.Missed || !strings.Contains(d.Warnings[0], "answered with 2026-10") {
		t.Error(d.Warnings)
	}
}

func TestTokensThatExpireDuringARead(t *testing.T) {
	for _, refreshToken := range []any{nil, polltest.RefreshToken} {
		s := withOrders(t, 3)
		s.before = func(http.ResponseWriter, variables) bool { s.tokens.Expire(); return false }
		d := s.daemon("orders", polltest.With(byClient, settings{"page_size": 1, "refresh_token": refreshToken}))
		d.Want(t, id, "1 2 3")
		d.Want(t, id, "3")
		if n := s.tokens.Issued(); n != 4 {
			t.Errorf("%d tokens were issued, want one for each page", n)
		}
	}
}

func TestARedirectTakesNoTokenToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	d := newShop(t).daemon("orders", settings{"endpoint": moved.URL})
	if err := d.Read(t); !errors.Is(err, poll.ErrOtherHost) {
		t.Error(err)
	}
	d.Settings = polltest.With(d.Settings, byClient)
	polltest.WantError(t, d.Read(t), "gave no token (status 307)")
}

func TestShopNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"acme": true, " Acme.myshopify.com\n": true, "https://acme.myshopify.com/admin": true, "https://admin.shopify.com/store/acme/orders": true,
		"acme.example": false, "acme.myshopify.com.example": false, "acme@example": false, "acme shop": false,
	} {
		d := polltest.Daemon{Role: sdk.NewSource(New), Settings: settings{"shop": name, "resource": "orders", "access_token": "x"}}
		made, err := d.New()
		if (err == nil) != valid || valid && made.(*source).api.client.Home.String() != "https://acme.myshopify.com/admin/api/2026-10/graphql.json" {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestConformance(t *testing.T) {
	s := withOrders(t, 9)
	s.add("orders", 10, hour(10), object{"lineItems": s.many("LineItem", 7)})
	silent := make(chan struct{})
	idle := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-silent }))
	defer idle.Close()
	defer close(silent)
	conformance.Source{
		Binary:   daemontest.Plugin(t, "shopify"),
		Settings: s.daemon("orders", polltest.With(byClient, settings{"page_size": 3})).Settings,
		Mistakes: conformance.Mistakes{
			Bad: conformance.Settings{
				"shop": "acme.example", "resource": "carts", "start": "last week", "page_size": 251, "api_version": "latest",
				"access_token": accessToken, "extra_fields": "events(first: 5) { nodes { id } }", "timeout": "0s",
			},
			Denied: conformance.Settings{"client_secret": "a wrong secret"},
		},
		Records: s.whole("orders"),
		Add: func(*testing.T) []string {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.add("orders", 11, hour(10), nil)
			return s.whole("orders")[10:]
		},
		Idle: conformance.Settings{"endpoint": idle.URL},
	}.Test(t)
}
