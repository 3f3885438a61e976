package mapping

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/python"
)

var update = flag.Bool("update", false, "write the golden files anew")

func checkFile(t *testing.T, path string) (*Graph, []config.Explained) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := config.Files{filepath.Base(path): string(text)}
	p, parsed := config.Parse(files)
	tables := map[string]Table{}
	for _, o := range p.Outputs {
		if o.Schema != nil {
			tables[o.Name] = Table{Mode: o.Mode, Columns: o.Schema.Columns}
		}
	}
	pool := python.NewPool()
	t.Cleanup(pool.Close)
	g, checked := Check(p, tables, pool)
	return g, files.Explain(append(parsed, checked...))
}

// Twice the models may cost twice the work, counted in allocations, and not four times.
func TestCheckingGrowsWithTheLengthOfAChain(t *testing.T) {
	allocations := func(models int) float64 {
		var text strings.Builder
		text.WriteString(`source "s" { identity = ["source.id"] }`)
		for i, from := 0, "source.s"; i < models; i, from = i+1, fmt.Sprint("model.m", i) {
			fmt.Fprintf(&text, "\nmodel \"m%d\" {\ninput \"up\" { from = %s }\nfield \"n\" { expr = \"up.n + 1\" }\n}", i, from)
		}
		p, parsed := config.Parse(config.Files{"chain.hcl": text.String()})
		pool := python.NewPool()
		defer pool.Close()
		return testing.AllocsPerRun(1, func() {
			if _, checked := Check(p, nil, pool); len(parsed)+len(checked) > 0 {
				t.Fatal(parsed, checked)
			}
		})
	}
	if short, long := allocations(50), allocations(100); long > 2.5*short {
		t.Errorf("50 models take %.0f allocations, and 100 take %.0f", short, long)
	}
}

// bytesToCheck returns the memory that it takes to check two models, each of one member many times over.
func bytesToCheck(t *testing.T, fields int, field, other string) (uint64, config.Diagnostics) {
	var first, second strings.Builder
	for i := range fields {
		fmt.Fprintf(&first, field+"\n", i)
		fmt.Fprintf(&second, other+"\n", i)
	}
	p, parsed := config.Parse(config.Files{"wide.hcl": fmt.Sprintf(`source "s" { identity = ["source.id"] }
model "first" {
  input "source" { from = source.s }
  %s}
model "second" {
  input "up" {
    from      = model.first
    propagate = true
  }
  %s}`, &first, &second)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, checked := Check(p, nil, nil)
	runtime.ReadMemStats(&after)
	if len(parsed) > 0 {
		t.Fatal(parsed)
	}
	return after.TotalAlloc - before.TotalAlloc, checked
}

func TestCheckingGrowsWithTheNumberOfFields(t *testing.T) {
	const field = `field "amount_%d" { expr = "source.amount" }`
	for other, errors := range map[string]int{
		`field "amount_%d" { expr = "merged.amount_%[1]d + result.amount_0" }`: 0,
		`field "other_%d" { expr = "up.amuont_%[1]d" }`:                        2000,
		`local "other_%d" { expr = "unknown" }`:                                2000,
	} {
		few, _ := bytesToCheck(t, 1000, field, other)
		many, checked := bytesToCheck(t, 2000, field, other)
		if many > few*5/2 || len(checked) != errors {
			t.Errorf("%s: 1,000 take %d bytes, and 2,000 take %d, with %d errors", other, few, many, len(checked))
		}
	}
}

func compareGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); -update writes it anew. Got:\n%s", path, err, got)
	}
}

// Each pipeline in testdata has its diagnostics, and the outcomes of its own test
// blocks, pinned beside it. Only the tests named fails_… may have differences.
func TestPipelines(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.hcl")
	if len(paths) == 0 {
		t.Fatal("there are no pipelines")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			g, diagnostics := checkFile(t, path)
			var report []string
			for _, d := range diagnostics {
				if report = append(report, d.Text+"\n"); !d.Warning && len(g.Pipeline.Tests) > 0 {
					t.Fatal(d.Text)
				}
			}
			for _, test := range g.Pipeline.Tests {
				differences, err := g.RunTest(t.Context(), test)
				if err != nil || (len(differences) > 0) != strings.HasPrefix(test.Name, "fails_") {
					t.Errorf("%s: %v\n%s", test.Name, err, strings.Join(differences, "\n"))
				}
				if len(differences) > 0 {
					report = append(report, "test "+test.Name+"\n"+strings.Join(differences, "\n")+"\n")
				}
			}
			compareGolden(t, strings.TrimSuffix(path, ".hcl")+".golden", strings.Join(report, "\n"))
		})
	}
}

func TestLineageFollowsValuesThroughListsModelsAndLinks(t *testing.T) {
	g, _ := checkFile(t, "testdata/lineage.hcl")
	for column, want := range map[string]string{
		"plain":    "orders.plain",
		"email":    "orders.customer.email",
		"gifts":    "orders.items.gift orders.items.sku",
		"total":    "orders.items.price orders.items.count",
		"cost":     "costs.cents",
		"shouted":  "orders.customer.name",
		"constant": "",
	} {
		var got []string
		for _, path := range g.Output("t").Lineage(column).Paths() {
			got = append(got, strings.Join(path, "."))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is made from %v, want %s", column, got, want)
		}
	}
	for path, want := range map[string]string{"orders.Customer": "t.email t.shouted", "orders.items.price": "t.total", "orders.unread": ""} {
		if got := strings.Join(g.Fed(strings.Split(path, ".")), " "); got != want {
			t.Errorf("%s feeds %q, want %q", path, got, want)
		}
	}
}
