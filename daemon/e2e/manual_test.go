package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// An example is a fenced block of the manual.
type example struct {
	language string
	file     string // follows the language, if the reader is to save or change one
	text     string
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\S*) ?([^\n]*)\n(.*?)^ *```$")

func (p *project) examplesIn(page string) (examples []example) {
	text, err := os.ReadFile(filepath.Join(root, page))
	p.must(err)
	for _, found := range fenced.FindAllStringSubmatch(string(text), -1) {
		examples = append(examples, example{found[1], found[2], found[3]})
	}
	return examples
}

// A step is what is done with an example.
type step func(*reader, example)

// A page says how to follow one from top to bottom, in an empty folder.
type page struct {
	given func(*reader) // what the page takes for granted
	// steps is for the examples that byLanguage will not do for. A key is the start of an
	// example's language, a space and its text.
	steps map[string]step
}

var byLanguage = map[string]step{
	"sh": (*reader).runs, "console": (*reader).prints, "hcl": (*reader).validates, "csv": (*reader).saves, "diff": (*reader).patches,
}

// notRun names an example that this test leaves alone.
func notRun(why string) step { return func(r *reader, _ example) { r.Log("not run:", why) } }

func TestTheManual(t *testing.T) {
	t.Parallel()
	names, _ := filepath.Glob(filepath.Join(root, "docs/*.md"))
	for _, name := range append(names, root+"/README.md", root+"/configs/README.md") {
		name = strings.TrimPrefix(name, root+"/")
		if name == "docs/connectors.md" { // it goes with docs/plugins
			continue
		}
		t.Run(name, func(t *testing.T) {
			r, page := newReader(t), pages[name]
			if page.given != nil {
				page.given(r)
			}
			used := map[string]bool{}
			for _, e := range r.examplesIn(name) {
				do := byLanguage[e.language]
				for start, own := range page.steps {
					if strings.HasPrefix(e.language+" "+e.text, start) {
						do, used[start] = own, true
					}
				}
				if do == nil {
					t.Fatalf("nothing runs this example; give it a step in pages:\n%s %s", e.language, e.text)
				}
				e.text = strings.NewReplacer(r.reads...).Replace(e.text)
				do(r, e)
			}
			for start := range page.steps {
				if !used[start] {
					t.Errorf("no example starts with %q", start)
				}
			}
		})
	}
}

// A reader follows a page in a shell.
type reader struct {
	*project
	daemon *daemon
	// reads has, in pairs, what the page says and what stands for it here.
	reads   []string
	tools   string // the shell's whole PATH, so that no example can change this machine
	printed string // by the last commands
}

func newReader(t *testing.T) *reader {
	r := &reader{project: newProject(t), tools: t.TempDir(), reads: []string{"0.0.0.0:7420", "127.0.0.1:0"}}
	self, err := os.Executable()
	r.must(err)
	r.must(os.Symlink(self, r.tools+"/reprise"))
	r.must(os.Symlink(bin+"/reprise-plugin-duckdb", r.tools+"/reprise-plugin-duckdb"))
	return r
}

// has puts programs on the reader's PATH.
func (r *reader) has(programs ...string) {
	for _, program := range programs {
		path, err := exec.LookPath(program)
		r.must(err)
		r.must(os.Symlink(path, filepath.Join(r.tools, filepath.Base(program))))
	}
}

// serves starts the daemon, on a free port in the place of the usual one.
func (r *reader) serves(args ...string) {
	r.daemon = r.serve(args...)
	r.reads = append(r.reads, "127.0.0.1:7420", r.daemon.address, "https://reprise.example.com:7420", r.daemon.url, "reprise_...", r.daemon.token)
}

// shell runs commands, and keeps their variables and functions for the next. With -s alone, as the manual
// has it, curl would not tell of a refusal.
func (r *reader) shell(commands string) (status int) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Minute)
	defer cancel()
	const script = `set -ae; PATH=$1; curl() { command curl --fail-with-body "$@"; }
		[ ! -f "$1/.variables" ] || . "$1/.variables"; eval "$2"; { export -p; declare -f; } > "$1/.variables"`
	shell := exec.CommandContext(ctx, "bash", "-c", script, "bash", r.tools, commands)
	shell.Dir, shell.Env = r.dir, r.command(ctx).Env
	printed, err := shell.CombinedOutput()
	if r.printed = string(printed); !errors.As(err, new(*exec.ExitError)) {
		r.must(err)
	}
	return shell.ProcessState.ExitCode()
}

var (
	serveLine = regexp.MustCompile(`(?m)^reprise serve\b([^#\n]*).*\n\z`)
	address   = regexp.MustCompile(`://[^/:\s]+`)
)

// runs runs commands that must all succeed. The last may start the daemon.
func (r *reader) runs(e example) {
	for _, host := range address.FindAllString(e.text, -1) {
		if host != "://127.0.0.1" && host != "://$ADDRESS" {
			r.Fatalf("%s is not on loopback; say in pages what stands for it", host)
		}
	}
	if commands := serveLine.ReplaceAllString(e.text, ""); r.shell(commands) != 0 {
		r.Fatalf("these commands fail:\n%s\n%s", commands, r.printed)
	}
	if serve := serveLine.FindStringSubmatch(e.text); serve != nil {
		r.serves(strings.Fields(serve[1])...)
	}
}

// prints runs each command that follows a "$ ", and compares what it prints with the lines below.
func (r *reader) prints(e example) {
	for _, session := range strings.Split("\n"+e.text, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(session, "\n")
		r.shell(command)
		r.shows(shown)
	}
}

// varying finds what differs from run to run: times, the user, and the padding after them.
var varying = regexp.MustCompile(`(\d{4}-\d\d-\d\dT[\d:.]+Z|local:\S+) *|\b  +`)

// shows compares the last output with a text, in which a line of "…" stands for any lines.
func (r *reader) shows(text string) {
	r.Helper()
	plain := func(s string) string { return varying.ReplaceAllString(strings.TrimSpace(s), "_") + "\n" }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(plain(text)), "…\n", "(?s:.*)")
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(plain(r.printed)) {
		r.Errorf("the manual shows\n%s\nbut this is printed:\n%s", text, r.printed)
	}
}

func (r *reader) saves(e example) { r.write(e.file, e.text) }

// validates saves HCL, in the place of the page's last example unless it names its file.
func (r *reader) validates(e example) {
	if e.file == "" {
		e.file = "example.hcl"
	}
	r.saves(e)
	r.lacks(r.reprise(0, "validate").stderr, "Warning")
}

// patches makes the change that a diff shows.
func (r *reader) patches(e example) {
	var before, after string
	for line := range strings.Lines(e.text) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	r.contains(r.read(e.file), before)
	r.write(e.file, strings.Replace(r.read(e.file), before, after, 1))
}

// takes copies in the first HCL example of another page.
func (r *reader) takes(page string) {
	examples := r.examplesIn(page)
	r.config(examples[slices.IndexFunc(examples, func(e example) bool { return e.language == "hcl" })].text)
}

// copies copies a folder of configs/ to a place in the reader's.
func (r *reader) copies(folder, to string) {
	r.must(os.CopyFS(r.path(to), os.DirFS(filepath.Join(root, "configs", folder))))
	r.remove(to + "/.reprise")
	r.remove(to + "/warehouse.duckdb")
}
