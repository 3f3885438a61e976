// Package daemontest runs a plugin under the real reprise binary.
package daemontest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Project is a config folder that has plugins beside it.
type Project struct {
	// Env is added to the environment of each command.
	Env []string

	t                        testing.TB
	name                     string // of the plugin under test
	reprise, folder, plugins string
}

// New returns an empty project, in which the binary is the plugin of that name.
func New(t testing.TB, name, binary string) *Project {
	t.Helper()
	p := &Project{t: t, name: name, reprise: build(t, "daemon/cmd/reprise"), folder: t.TempDir(), plugins: t.TempDir()}
	p.install(name, binary)
	return p
}

func (p *Project) install(name, binary string) {
	must(p.t, os.Symlink(binary, filepath.Join(p.plugins, "reprise-plugin-"+name)))
}

func root(t testing.TB) string {
	t.Helper()
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	must(t, err)
	return strings.TrimSpace(string(folder))
}

// Plugin returns the binary of one of the repository's plugins.
func Plugin(t testing.TB, name string) string {
	return build(t, "plugins/"+name+"/reprise-plugin-"+name)
}

// build keeps programs in one place, so that the tests of all packages link each once.
func build(t testing.TB, program string) string {
	t.Helper()
	root := root(t)
	folder := filepath.Join(root, "bin", "test")
	must(t, os.MkdirAll(folder, 0o755))
	lock, err := os.Open(folder)
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	binary := filepath.Join(folder, filepath.Base(program))
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, filepath.Join(root, program)).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", program, err, output)
	}
	// This tells the cache of go test that the result depends on it.
	_, err = os.Stat(binary)
	must(t, err)
	return binary
}

// Configure writes the pipeline, in which CONFIG stands for a block of these settings.
func (p *Project) Configure(pipeline string, settings map[string]any) {
	p.t.Helper()
	block := "config {\n"
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] != nil {
			value, err := json.Marshal(settings[name])
			must(p.t, err)
			block += fmt.Sprintf("%s = %s\n", name, value)
		}
	}
	p.Write("main.hcl", strings.Replace(pipeline, "CONFIG", block+"}", 1))
}

// Path returns the path of a file in the config folder.
func (p *Project) Path(name string) string { return filepath.Join(p.folder, name) }

// Write puts a file into the config folder.
func (p *Project) Write(name, text string) {
	p.t.Helper()
	must(p.t, os.MkdirAll(filepath.Dir(p.Path(name)), 0o700))
	must(p.t, os.WriteFile(p.Path(name), []byte(text), 0o600))
}

// Command returns a command of reprise, which is killed when the test ends.
func (p *Project) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), p.reprise, append([]string{"-c", p.folder, "--plugins", p.plugins}, args...)...)
	command.Env = append(os.Environ(), p.Env...)
	return command
}

// Run returns all that a command prints. It must end with that status.
func (p *Project) Run(status int, args ...string) string {
	p.t.Helper()
	return p.finish(status, p.Command(args...))
}

// Push stores records in a source that has no plugin.
func (p *Project) Push(source string, records ...string) {
	p.t.Helper()
	command := p.Command("source", "push", source)
	command.Stdin = strings.NewReader(strings.Join(records, "\n"))
	p.finish(0, command)
}

func (p *Project) finish(status int, command *exec.Cmd) string {
	p.t.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		p.t.Fatalf("%s should end with status %d, but gave %v:\n%s", command, status, err, output)
	}
	return string(output)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
