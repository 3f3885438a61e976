package daemontest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var fenced = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")

// Page is the examples on a page of the docs.
type Page struct {
	mu   sync.Mutex
	left [][]string // as fenced finds them
}

// ReadPage reads docs/NAME.md. The test fails unless it takes every example.
func ReadPage(t *testing.T, name string) *Page {
	text, err := os.ReadFile(filepath.Join(root(t), "docs", name+".md"))
	must(t, err)
	p := &Page{left: fenced.FindAllStringSubmatch(string(text), -1)}
	t.Cleanup(func() {
		// A test that is run in part, or has stopped, takes only some.
		if t.Failed() || strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
			return
		}
		for _, example := range p.left {
			t.Errorf("nothing runs this example of docs/%s.md:\n%s", name, example[0])
		}
	})
	return p
}

// Take returns the first example left in a language that holds these words.
func (p *Page) Take(t testing.TB, language, words string) string {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.left, func(example []string) bool { return example[1] == language && strings.Contains(example[2], words) })
	if i < 0 {
		t.Fatalf("the page has no example in %s with %q", language, words)
	}
	text := p.left[i][2]
	p.left = slices.Delete(p.left, i, i+1)
	return text
}

// Source completes an example that is only a source's config block.
func (p *Project) Source(identity, config string) string {
	return fmt.Sprintf("source \"s\" {\nplugin = %q\nidentity = [%q]\n%s}\n", p.name, identity, config)
}

// Try validates a pipeline as it stands, which contacts nothing. Then it gives the
// plugin's blocks these settings, which must lead to loopback, and checks and runs it.
// It returns what the run prints.
func (p *Project) Try(pipeline string, settings map[string]any) string {
	p.t.Helper()
	if _, err := os.Stat(p.duckdb()); err != nil && strings.Contains(pipeline, `"duckdb"`) {
		p.install("duckdb", Plugin(p.t, "duckdb"))
	}
	p.Write("main.hcl", pipeline)
	if said := p.Run(0, "validate"); strings.Contains(said, "Warning") {
		p.t.Error(said)
	}
	p.Write("main.hcl", p.swap(pipeline, settings))
	p.Run(0, "check")
	return p.Run(0, "run")
}

// swap puts settings into each of the plugin's config blocks, in the place of its own.
func (p *Project) swap(pipeline string, settings map[string]any) string {
	p.t.Helper()
	blocks, swapped := regexp.MustCompile(`(?s)plugin += "`+p.name+`".*?config \{\n.*?\n *\}\n`), 0
	result := blocks.ReplaceAllStringFunc(pipeline, func(block string) string {
		swapped++
		head, config, _ := strings.Cut(block, "config {\n")
		for name, value := range settings {
			config = fmt.Sprintf("%s = %q\n", name, fmt.Sprint(value)) + regexp.MustCompile(`(?m)^ *`+name+` *=.*\n`).ReplaceAllString(config, "")
		}
		return head + "config {\n" + config
	})
	if len(settings) > 0 && (swapped == 0 || swapped != strings.Count(pipeline, `"`+p.name+"\"\n")) {
		p.t.Fatalf("a config block is not one setting to a line, so it cannot be led to loopback:\n%s", pipeline)
	}
	return result
}

// TryDestination is Try for an example that is only the destination "warehouse". It
// delivers one row, with the sku A, to the table order_lines.
func (p *Project) TryDestination(destination string, settings map[string]any) {
	p.t.Helper()
	p.Try(destination+orderLines, settings)
	p.Push("lines", `{"sku": "A", "price": 19.99, "created_at": "2025-01-31T10:00:00Z"}`)
	p.Run(0, "run")
}

const orderLines = `
source "lines" { identity = ["source.sku"] }
schema "line" {
  sku        = string
  price      = decimal(9, 2)
  created_at = timestamp
}
output "order_lines" {
  from        = source.lines
  destination = destination.warehouse
  schema      = schema.line
}
`

func (p *Project) duckdb() string { return filepath.Join(p.plugins, "reprise-plugin-duckdb") }

// WantRows compares the rows of a query on warehouse.duckdb, each as "a|b".
func (p *Project) WantRows(query string, rows ...string) {
	p.t.Helper()
	got := p.finish(0, exec.Command(p.duckdb(), "query", "--tsv", p.Path("warehouse.duckdb"), query))
	if want := strings.Join(rows, "\n") + "\n"; strings.ReplaceAll(got, "\t", "|") != want {
		p.t.Fatalf("%s gives\n%s, want\n%s", query, got, want)
	}
}

// WantRecord checks that the store has a record, and that its history holds these texts.
func (p *Project) WantRecord(source, id string, texts ...string) {
	p.t.Helper()
	history := p.Run(0, "history", source, id)
	for _, text := range texts {
		if !strings.Contains(history, text) {
			p.t.Fatalf("%s is not in:\n%s", text, history)
		}
	}
}

// Shell runs the commands of a console example in the config folder, after a prelude.
// It returns what they print, and what the example shows.
func (p *Project) Shell(prelude, example string) (printed, shown string) {
	p.t.Helper()
	script := "set -eo pipefail\n" + prelude + "\n"
	for line := range strings.Lines(example) {
		// A line that is indented goes on from the one above.
		if command, ok := strings.CutPrefix(line, "$ "); ok || strings.HasPrefix(line, " ") {
			script += command
		} else {
			shown += line
		}
	}
	shell := exec.CommandContext(p.t.Context(), "bash", "-c", script)
	shell.Dir, shell.Env = p.folder, append(os.Environ(), "PATH="+p.plugins+":"+os.Getenv("PATH"))
	return p.finish(0, shell), shown
}

// WantSkipped runs an example that sets variables and then has `go test` try a real
// account. In the place of that, it shows that the command names one of this package's
// tests, and that the test asks for those variables. It returns them.
func (p *Project) WantSkipped(example string) map[string]string {
	p.t.Helper()
	self, err := os.Executable()
	must(p.t, err)
	const prelude = `go() { env -0 > variables; env -i SF_DISABLE_MINICORE=true %q -test.v -test.run "$4"; }`
	printed, _ := p.Shell(fmt.Sprintf(prelude, self), example)
	set, err := os.ReadFile(p.Path("variables"))
	must(p.t, err)
	variables := map[string]string{}
	for _, found := range regexp.MustCompile(`(REPRISE_\w+)=([^\x00]*)`).FindAllStringSubmatch(string(set), -1) {
		if name := found[1]; strings.Contains(example, name) {
			if variables[name] = found[2]; !strings.Contains(printed, name) || !strings.Contains(printed, "--- SKIP") {
				p.t.Errorf("no test asks for %s:\n%s", name, printed)
			}
		}
	}
	return variables
}
