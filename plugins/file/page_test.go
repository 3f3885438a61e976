package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

// examples runs those of the plugin's page that are about a store.
func examples(t *testing.T, page *daemontest.Page, binary, store string, at place) {
	p := daemontest.New(t, "file", binary)
	try := func(words, path string, kept ...string) {
		settings := at.at(path)
		for _, name := range kept { // as the example gives them
			delete(settings, name)
		}
		p.Try(p.Source("source.id", page.Take(t, "hcl", words)), settings)
	}
	switch store {
	case "s3":
		p.Env = []string{"AWS_ACCESS_KEY_ID=" + keyID, "AWS_SECRET_ACCESS_KEY=" + keySecret}
		table, rows := orders(1)
		w, _, err := newDestination(t, at.at("page", "format", "parquet")).Open(t.Context(), table)
		must(t, err)
		must(t, w.Write(t.Context(), sdk.Commit{Store: "s", Number: 1}, sdktest.Each(sdk.Batch{Rows: rows})))
		try("s3://", "page/t/*.parquet", "access_key_id", "secret_access_key")
	case "gcs":
		p.Write("service-account.json", fmt.Sprint(at.settings["credentials"]))
		at.put(t, "page/a.csv", "id,sku\n"+strings.Join(cells(0)[:2], ",")+"\n")
		try("gs://", "page/*.csv", "credentials")
	case "sftp":
		p.Write("files.example.com.pub", fmt.Sprint(at.settings["host_key"]))
		p.Write("id_ed25519", fmt.Sprint(at.settings["private_key"]))
		at.put(t, "page/a.xlsx", workbook(t, 1))
		try("sftp://", "page/*.xlsx", "host_key", "private_key")
	default:
		localExamples(t, page, p)
		return
	}
	p.WantRecord("s", cells(0)[0], cells(0)[1])
}

func localExamples(t *testing.T, page *daemontest.Page, p *daemontest.Project) {
	p.Write("in/2025/01/orders-1.jsonl", `{"id": 1}`+"\n")
	p.Try(page.Take(t, "hcl", `source "orders"`)+page.Take(t, "hcl", `destination "lake"`)+`
schema "order" { id = integer }
output "orders" {
  from        = source.orders
  destination = destination.lake
  schema      = schema.order
}`, nil)
	files, _ := filepath.Glob(p.Path("out/orders/*.parquet"))
	if len(files) != 1 {
		t.Fatalf("the files are %q", files)
	}
	content, err := os.ReadFile(files[0])
	must(t, err)
	if rows := parquetRows(t, content); len(rows) != 1 || !strings.Contains(rows[0], `"id":1`) {
		t.Errorf("the file holds %q", rows)
	}

	p.Write("pages/1.json", page.Take(t, "json", "payload"))
	p.Try(p.Source("source.sku", page.Take(t, "hcl", "OrderItems")), nil)
	p.WantRecord("s", "b", "AmazonOrderId", "o-1")
}
