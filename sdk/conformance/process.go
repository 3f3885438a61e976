package conformance

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
)

// patience is how long a plugin may take over one call. Warehouses can take
// minutes to accept rows for a new table.
const patience = 5 * time.Minute

// connector is a plugin in one role, with its settings.
type connector struct {
	binary   string
	role     pluginv1.RoleKind
	settings Settings
	// saved holds the secrets that a source saves, which outlive its processes.
	saved *sync.Map
}

// with returns the connector with some settings replaced. Nil leaves one out.
func (c connector) with(changes Settings) connector {
	settings := Settings{}
	maps.Copy(settings, c.settings)
	maps.Copy(settings, changes)
	c.settings = settings
	return c
}

// process is one run of a plugin. It ends with the test that started it.
type process struct {
	pluginv1.PluginServiceClient
	conn   *grpc.ClientConn
	cmd    *exec.Cmd
	exited chan struct{}
	role   *pluginv1.Role
	saved  *sync.Map

	mu      sync.Mutex
	said    strings.Builder // its output, warnings and failures
	secrets map[string]string
}

// start runs the plugin and configures it.
func (c connector) start(t testing.TB) *process {
	t.Helper()
	p := c.launch(t)
	if err := p.configure(t, c, false); err != nil {
		t.Fatalf("the settings were refused: %v", err)
	}
	return p
}

// launch runs the plugin and learns what it declares.
func (c connector) launch(t testing.TB) *process {
	t.Helper()
	// The path of t.TempDir can be too long for a socket.
	sockets, err := os.MkdirTemp("", "kit")
	must(t, err)
	p := &process{cmd: exec.Command(c.binary), exited: make(chan struct{}), saved: c.saved, secrets: map[string]string{}}
	p.cmd.Env = append(os.Environ(), pluginv1.CookieKey+"="+pluginv1.CookieValue, goplugin.EnvUnixSocketDir+"="+sockets,
		"TZ=Pacific/Chatham", "SF_DISABLE_MINICORE=true")
	stdout, toStdout := io.Pipe()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = toStdout, p, time.Second
	// The plugin lives for as long as this pipe is open.
	_, err = p.cmd.StdinPipe()
	must(t, err)
	must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // it is usually killed
		toStdout.Close()
	}()
	handshake := make(chan string, 1)
	go func() {
		defer close(p.exited)
		lines := bufio.NewReader(stdout)
		line, _ := lines.ReadString('\n')
		handshake <- line
		_, _ = io.Copy(p, lines)
	}()
	t.Cleanup(func() {
		p.kill()
		os.RemoveAll(sockets)
		p.reportLeaks(t)
		p.mu.Lock()
		defer p.mu.Unlock()
		if t.Failed() && p.said.Len() > 0 {
			t.Logf("the plugin said:\n%s", p.said.String())
		}
	})

	timer := time.AfterFunc(patience, p.kill)
	line := <-handshake
	timer.Stop()
	words := strings.Split(line, "|")
	if len(words) < 4 || words[1] != fmt.Sprint(pluginv1.Version) {
		t.Fatalf("%s does not speak protocol %d; it printed %q", filepath.Base(c.binary), pluginv1.Version, line)
	}
	p.conn, err = grpc.NewClient("unix:"+words[3], append(pluginv1.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	must(t, err)
	t.Cleanup(func() { p.conn.Close() })
	p.PluginServiceClient = pluginv1.NewPluginServiceClient(p.conn)

	description, err := p.Describe(deadline(t), &pluginv1.DescribeRequest{})
	must(t, err)
	if p.role = description.Source; c.role == pluginv1.RoleKind_ROLE_KIND_DESTINATION {
		p.role = description.Destination
	}
	if p.role == nil {
		t.Fatalf("plugin %q does not have the role under test", description.Name)
	}
	return p
}

func (p *process) configure(t testing.TB, c connector, validateOnly bool) error {
	t.Helper()
	settings, err := json.Marshal(c.settings)
	must(t, err)
	p.learnSecrets(t, settings)
	return p.outcome(p.Configure(deadline(t), &pluginv1.ConfigureRequest{Role: c.role, Settings: settings, ValidateOnly: validateOnly}))
}

func (p *process) check(t testing.TB) error {
	p.attend(t)
	return p.outcome(p.Check(deadline(t), &pluginv1.CheckRequest{}))
}

// attend takes the warnings of the next check or read, and keeps its secrets.
func (p *process) attend(t testing.TB) {
	t.Helper()
	_, err := pluginv1.Attend(deadline(t), p.PluginServiceClient, func(asked *pluginv1.AttendResponse) *pluginv1.AttendRequest {
		answer := new(pluginv1.AttendRequest)
		switch ask := asked.Ask.(type) {
		case *pluginv1.AttendResponse_Warning:
			fmt.Fprintln(p, ask.Warning)
		case *pluginv1.AttendResponse_Missed:
			fmt.Fprintln(p, ask.Missed)
		case *pluginv1.AttendResponse_Load:
			if p.saved != nil {
				value, _ := p.saved.Load(ask.Load)
				answer.Secret, _ = value.([]byte)
			}
		case *pluginv1.AttendResponse_Save:
			if p.saved == nil {
				return &pluginv1.AttendRequest{Error: "only a source can save secrets"}
			}
			p.saved.Store(ask.Save.Name, ask.Save.Value)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.learnSecret(ask.Save.Name, string(ask.Save.Value))
		}
		return answer
	})
	must(t, err)
}

// kill sends SIGKILL, and returns when the process is gone.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails if it is gone already
	<-p.exited
}

// Write takes what the plugin says.
func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.said.Write(text)
}

// failure is a connector's own error, as opposed to a broken process.
type failure struct{ *pluginv1.Failure }

func (f failure) Error() string { return f.Message }

// failureOf returns the connector's failure in err, or nil.
func failureOf(err error) *pluginv1.Failure {
	f, _ := errors.AsType[failure](err)
	return f.Failure
}

func (p *process) outcome(response interface{ GetFailure() *pluginv1.Failure }, err error) error {
	f := response.GetFailure()
	if f == nil {
		return err
	}
	fmt.Fprintln(p, f.Message)
	for _, row := range f.RefusedRows {
		fmt.Fprintln(p, row.Reason)
	}
	return failure{f}
}

func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}
