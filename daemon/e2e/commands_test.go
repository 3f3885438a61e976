package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func TestEvalTellsAMistakeFromAFailure(t *testing.T) {
	p := newProject(t, `constants { rate = 1.10 }`)
	p.write("record.json", `{"id": 9007199254740993}`)
	p.equal(p.reprise(0, "eval", "[source.id + 1, const.rate]", "--record", "@record.json").stdout, "[9007199254740994,1.10]\n")
	p.contains(p.reprise(2, "eval", "1 + LOWR('A')").stderr, "1 + LOWR('A')\n         ^^^^\n", "LOWER")
	p.contains(p.reprise(1, "eval", "1 / source.n", "--record", `{"n": 0}`).stderr, "division by zero")
	p.refuses(2, "eval 1 --record [", "the record cannot be read")
	p.contains(p.reprise(0, "functions", "to_uuid").stdout, "toUuid(")
	p.equal(p.exists(".reprise"), false)

	p.env = []string{"REPRISE_PYTHON=/nowhere/python3"}
	p.config(source("s"), model("m", "source.s", field("a", "1")))
	p.reprise(0, "validate")
	p.config(source("s"), model("m", "source.s", field("a", "# 1")))
	p.refuses(2, "validate", "REPRISE_PYTHON", "main.hcl line")
}

func TestValidateReportsFilesPluginsAndMappingsInOnePass(t *testing.T) {
	p := newProject(t, block("source", "s", `plugin = "file"`, `identity = ["source.id"]`, `config { pth = env("UNSET", "x") }`), warehouse, files,
		model("m", "source.s", field("a", "UPER(source.a)"), field("sku", "1")), output("t", "model.m", "sku = integer; SKU = integer; b = string"),
		output("f", "model.m", "sku = integer", toFiles, history))
	p.refuses(2, "validate", `did you mean "path"`, "UPPER", "would be one name", "only mode is append", "Unmapped column")
	p.equal(ask[pb.ValidateResponse](p, 2, "validate").Outputs["t"].Unmapped, "[b]")
	p.equal(p.exists(".reprise"), false)
}

func TestAPreviewPrintsATestThatPassesUntilTheMappingChanges(t *testing.T) {
	config := func(total string) []string {
		return []string{source("s"), source("rates"), warehouse, link("l", "s", `"source.currency"`, "rates", `"source.id"`),
			model("m", "source.s", joined("rate", "source.rates", "l"), field("note", "source.note"), field("total", total), field("at", "meta.event_timestamp")),
			output("t", "model.m", "note = string; total = decimal(9, 2); at = timestamp")}
	}
	p := newProject(t, config("source.total * rate.rate")...)
	p.drop("s", `{"id": 1, "currency": "EUR", "total": 5}`, `{"id": 1, "currency": "EUR", "total": 10, "note": "${a} %{b} \\ \"EOT\"\nEOT"}`, `{"id": 2, "currency": "EUR", "total": "${x}"}`)
	p.drop("rates", `{"id": "EUR", "rate": 1.105}`)
	p.run(3)
	p.contains(p.reprise(0, "preview", "t", "--id", "s-1", "--version", "1").stdout, "rates EUR", "5.53")
	p.contains(p.reprise(0, "preview", "m", "--record", `{"id": 3, "currency": "EUR", "total": 2}`).stdout, "2.210")
	p.contains(p.reprise(3, "preview", "t", "--id", "2").stdout, `ERROR m.total: "${x}" is not a number`)

	p.write("tests.hcl", p.reprise(0, "preview", "t", "--id", "1", "--as-test").stdout+p.reprise(0, "preview", "m", "--id", "2", "--as-test").stdout)
	p.remove(".reprise")
	p.contains(p.reprise(0, "test").stdout, "2 passed")
	p.config(config("source.total * rate.rate + 1")...)
	p.contains(p.reprise(1, "test").stdout, "FAIL  t_1 (tests.hcl:1", "row 1: total\n", "- 11.05\n", "+ 12.05\n")
	p.contains(p.reprise(0, "lineage", "t.total").stdout, "m.total = source.total * rate.rate + 1", "s.total", "rates.rate")
	p.equal(p.reprise(0, "lineage", "rates.rate").stdout, "t.total\n")
	p.equal(p.exists(".reprise"), false)
}

func TestTheDemoAndWhatItSuggests(t *testing.T) {
	p := newProject(t)
	p.must(os.CopyFS(p.dir, os.DirFS(root+"/configs/quickstart")))
	self, err := os.Executable()
	p.must(err)
	p.must(os.Mkdir(p.path("bin"), 0o755))
	p.must(os.Symlink(self, p.path("bin/reprise")))
	p.must(os.Symlink(bin+"/reprise-plugin-duckdb", p.path("bin/reprise-plugin-duckdb")))
	tour := exec.Command("sh", p.path("tour.sh"), p.path("bin"), p.dir)
	tour.Env = p.command(t.Context()).Env
	shown, err := tour.CombinedOutput()
	p.must(err)
	p.contains(string(shown), "shop_orders", "BLK-05", "each.price * each.quantity - each.total_discount")

	p.write("shop.hcl", strings.Replace(p.read("shop.hcl"), `"each.price * each.quantity"`, `"each.price * each.quantity - each.total_discount"`, 1))
	p.remove("data")
	p.contains(p.reprise(0, "plan").stdout, "4,348.31 → 4,177.94")
	p.replay(0, "shop_orders")
	p.rows("SELECT sum(sales) FROM orders", "4177.94")
	p.contains(p.reprise(0, "history", "shop_orders", "5820000001074").stdout, "Version 2", "refunded")
}
