package daemontest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEachPluginsPageHasATest(t *testing.T) {
	pages, err := filepath.Glob("../../../docs/plugins/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("there are no pages", err)
	}
	for _, page := range pages {
		if _, err := os.Stat("../../" + strings.TrimSuffix(filepath.Base(page), ".md") + "/page_test.go"); err != nil {
			t.Errorf("nothing runs the examples of %s: %v", page, err)
		}
	}
}

func TestConnectorsPage(t *testing.T) {
	page, p := ReadPage(t, "connectors"), New(t, "duckdb", Plugin(t, "duckdb"))
	sum := regexp.MustCompile(`sha256:\w+`).FindString(p.Run(0, "plugins", "duckdb"))
	p.TryDestination(strings.Replace(page.Take(t, "hcl", "checksum"), "sha256:9f2c…", sum, 1), nil)
	p.WantRows("SELECT sku FROM order_lines", "A")

	sums, err := os.ReadFile(filepath.Join(root(t), "go.sum"))
	must(t, err)
	p.Write("counter/go.sum", string(sums))
	p.Write("counter/go.mod", "module counter\ngo 1.26\nreplace github.com/reprise-data/reprise => "+root(t)+"\n")
	p.Write("counter/main.go", page.Take(t, "go", "package main"))
	p.Write("counter/main_test.go", `package main
		import ("testing"; "github.com/reprise-data/reprise/sdk/conformance")
		`+page.Take(t, "go", "func TestConformance"))
	test := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-ldflags=-s", "-v")
	test.Dir, test.Env = p.Path("counter"), append(os.Environ(), "GOFLAGS=-mod=mod", "GOPROXY=off", "GOWORK=off")
	if said := p.finish(0, test); !strings.Contains(said, "--- PASS: TestConformance/resume") {
		t.Errorf("the kit did not run:\n%s", said)
	}
}
