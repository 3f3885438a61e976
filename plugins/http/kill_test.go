package http

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

// The API kills the daemon when it first sees the new access token. By then the
// refresh token of the settings is spent.
func TestARefreshTokenRotatesAndTheDaemonIsKilled(t *testing.T) {
	tokens, running := &polltest.TokenServer{}, make(chan *os.Process, 1)
	kill := sync.OnceFunc(func() { _ = (<-running).Kill() }) // Wait says if it worked
	d := guarded(t, tokens, func(w http.ResponseWriter, _ *http.Request) {
		kill()
		fmt.Fprint(w, two)
	}, settings{"refresh_token": polltest.RefreshToken})
	p := daemontest.New(t, "http", daemontest.Plugin(t, "http"))
	p.Configure(`source "s" {
		plugin   = "http"
		identity = ["source.id"]
		CONFIG
	}`, d.Settings)

	run := p.Command("run")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	running <- run.Process
	polltest.WantError(t, run.Wait(), "killed")

	tokens.Expire()
	p.Run(0, "run")
	if said := p.Run(0, "history", "s", "3"); tokens.Issued() != 2 || !strings.Contains(said, `"id"`) {
		t.Fatalf("after %d tokens the store has:\n%s", tokens.Issued(), said)
	}
}
