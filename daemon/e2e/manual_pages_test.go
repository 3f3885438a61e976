package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// pages has what TestTheManual needs to know beyond a page's own text.
var pages = map[string]page{
	"README.md": {
		given: func(r *reader) {
			r.copies("quickstart/data", "data")
			r.write("orders.csv", "id,total\n1,2.50\n")
		},
		steps: map[string]step{"sh make demo": notRun("it builds and tests; TestTheDemoAndWhatItSuggests plays the demo")},
	},
	"configs/README.md": {given: func(r *reader) { r.copies("two-shops", "configs/two-shops") }},
	"docs/tutorial.md":  {steps: map[string]step{"sh make build": notRun("the tests have built the programs, and made an empty folder")}},
	"docs/init.md":      {given: func(r *reader) { r.write("Price List.csv", "SKU,Price\nMUG-1,12.50\n") }},

	"docs/pipelines.md": {steps: map[string]step{"hcl source": func(r *reader, e example) {
		r.validates(e)
		r.copies("quickstart/data", "data")
		r.run(0)
		r.rows("SELECT sku, amount FROM order_lines WHERE order_id = '1001'", "TEA-12|21.75", "LMP-07|85.98")
	}}},
	"docs/testing.md": {
		given: func(r *reader) { r.takes("docs/pipelines.md") },
		steps: map[string]step{"hcl test": func(r *reader, e example) {
			r.validates(e)
			r.contains(r.reprise(0, "test").stdout, "1 passed")
		}},
	},
	"docs/expressions.md": {steps: map[string]step{" ": func(r *reader, e example) {
		for expression := range strings.Lines(e.text) {
			r.lacks(r.reprise(0, "eval", expression, "--record", `{"lines": [{"sku": "a", "price": 2.50, "quantity": 2}]}`).stdout, "null")
		}
	}}},
	"docs/python.md": {
		given: func(r *reader) {
			python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
			r.must(err)
			r.reads = append(r.reads, "/usr/bin/python3.12", string(python))
		},
		steps: map[string]step{"hcl field": func(r *reader, e example) {
			r.config(pushed("s"), model("m", "source.s", e.text))
			record := `{"id": 1, "first_name": "ada", "last_name": "king", "line_items": [{"sku": "a", "quantity": 11}, {"sku": "b", "quantity": 1}]}`
			r.equal(ask[pb.PreviewResponse](r.project, 0, "preview", "m", "--record", record).Result, `{"name":"Ada King","bulk_skus":["A"]}`)
		}},
	},
	"docs/links.md": {given: func(r *reader) { r.config(pushed("orders"), pushed("lines")) }},
	"docs/snapshots.md": {steps: map[string]step{"console $ reprise run": func(r *reader, e example) {
		prices := []string{"sku"}
		for sku := range 5000 {
			prices = append(prices, fmt.Sprint(sku))
		}
		r.write("prices/all.csv", strings.Join(prices, "\n")+"\n")
		r.run(0)
		r.write("prices/all.csv", strings.Join(prices[:801], "\n")+"\n")
		// The page leaves out the counts.
		r.prints(example{text: strings.NewReplacer("$ reprise run\n", "$ reprise run\n…\n", "deletes prices\n", "deletes prices\n…\n").Replace(e.text)})
		r.equal(r.status().Sources["prices"].Records, 800)
	}}},
	"docs/delivery.md": {steps: map[string]step{"text ~ output": func(r *reader, e example) {
		r.copies("quickstart", ".")
		r.run(0)
		r.write("shop.hcl", strings.Replace(r.read("shop.hcl"), `each.quantity" }`, `each.quantity - each.total_discount" }`, 1))
		r.shell("reprise plan")
		r.shows("…\n" + e.text + "…")
	}}},

	"docs/daemon.md": {given: func(r *reader) {
		r.env = []string{"SHOPIFY_CLIENT_SECRET=hush"}
		r.write("example.hcl", source("orders"))
		r.config(files, output("t", "source.orders", "id = integer", toFiles))
		r.drop("orders", `{"id": 1}`)
		r.run(0)
	}},
	"docs/access.md": {given: func(r *reader) {
		r.config(pushed("orders"), pushed("refunds"))
		r.reprise(0, "deploy")
		r.certify()
	}},
	"docs/api.md": {
		given: func(r *reader) {
			r.has("cat", "curl", root+"/.tools/linters/bin/buf")
			r.config(pushed("orders"), files, output("t", "source.orders", "id = integer", toFiles))
			r.serves()
		},
		steps: map[string]step{"json ": func(r *reader, e example) { r.sameJSON(r.printed, e.text) }},
	},
	"docs/drafts.md": {steps: map[string]step{"json ": func(r *reader, e example) {
		r.config(pushed("orders"), model("order", "source.orders", field("total", "0")))
		r.serves()
		r.daemon.http(200, "POST /v1/deploy", strings.Replace(e.text, "9f2c…", rest[pb.Pipeline](r.daemon, "POST /v1/pipeline", "").Base, 1))
		r.contains(r.read("main.hcl"), `local "tax"`, "DECIMAL(source.total)")
	}}},
	"docs/operations.md": {
		given: func(r *reader) {
			r.env = []string{"SLACK_WEBHOOK_URL=http://127.0.0.1:1/hook", "PAGER_TOKEN=hush"}
			r.takes("docs/pipelines.md")
		},
		steps: map[string]step{"yaml scrape_configs": notRun("it is for Prometheus; TestMetrics scrapes with a token"), "json ": isTheAlertsCall},
	},
	"docs/care.md": {given: func(r *reader) {
		r.has("openssl")
		r.reads = append(r.reads, "/backups", r.TempDir(), "/var/lib/reprise", r.TempDir())
		r.config(source("customers"))
		r.drop("customers", `{"id": 1001}`, `{"id": 1002}`)
		r.run(0)
	}},
	"docs/install.md": {steps: map[string]step{
		"sh sha256sum":    notRun("it needs a release archive, and installs as root"),
		"sh sudo useradd": notRun("it needs root and systemd"),
		"sh docker build": notRun("it needs Docker and a registry of images"),
	}},

	"docs/functions.md":    {steps: map[string]step{"text ": notRun("the page is written from the examples that the expr package runs")}},
	"docs/architecture.md": {steps: map[string]step{"text ": notRun("it is a diagram")}},
	"docs/store-format.md": {steps: map[string]step{"text ": notRun("it is a layout of bytes")}},
}

func (r *reader) sameJSON(got, want string) {
	r.Helper()
	var a, b any
	r.must(json.Unmarshal([]byte(got), &a))
	r.must(json.Unmarshal([]byte(want), &b))
	r.equal(a, b)
}

// isTheAlertsCall has a source go stale, in less than the example's two hours.
func isTheAlertsCall(r *reader, e example) {
	calls := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, call *http.Request) {
		body, _ := io.ReadAll(call.Body) // one that is cut short is not the example
		calls <- string(body)
	}))
	defer hook.Close()
	r.remove("example.hcl")
	r.config(pushed("orders"), block("alert", "orders_on_call", fmt.Sprintf("url = %q", hook.URL), `stale_after = "1s"`, `wait = "1ms"`))
	r.serves()
	select {
	case call := <-calls:
		r.sameJSON(call, strings.ReplaceAll(e.text, "2h0m0s", "1s"))
	case <-time.After(time.Minute):
		r.Fatal("no alert came")
	}
}
