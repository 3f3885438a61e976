package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/metadata"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
)

const (
	maxWarnings  = 20
	warningBytes = 2000
)

// Secrets is where one source's connector keeps what it saves.
type Secrets interface {
	// Load returns nil if nothing was saved under the name.
	Load(name string) ([]byte, error)
	// Save returns once the value is durable.
	Save(name string, value []byte) error
}

// An attendant answers what a connector asks during one check or read.
type attendant struct {
	process *process
	saved   Secrets
	warn    func(string)

	cancel context.CancelFunc
	ended  <-chan struct{}
	// warnings may be read once ended is closed.
	warnings []string
	missed   atomic.Bool
	// unloaded is why a secret could not be loaded, which the connector cannot report.
	unloaded atomic.Pointer[error]
}

// attend comes before a check or read. It outlasts ctx, so that a token that
// was rotated just as the call was cancelled is still saved.
func (p *process) attend(ctx context.Context, saved Secrets, warn func(string)) (*attendant, error) {
	attending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	a := &attendant{process: p, saved: saved, warn: warn, cancel: cancel}
	var err error
	if a.ended, err = pluginv1.Attend(attending, p.rpc, a.answer); err != nil {
		cancel()
		return nil, p.broken(ctx, err)
	}
	return a, nil
}

// ReadSnapshot starts a read of everything, and tells the connector that what it
// does not send will be deleted.
func (s *Source) ReadSnapshot(ctx context.Context) (*Reading, error) {
	return s.Read(metadata.AppendToOutgoingContext(ctx, pluginv1.SnapshotKey, "true"), nil)
}

// Missed reports whether the connector has said that it may have left records out.
func (r *Reading) Missed() bool { return r.attendant.missed.Load() }

// leave gives the call a moment to unwind, and returns when nothing more is answered.
func (a *attendant) leave() {
	defer a.cancel()
	defer time.AfterFunc(grace, a.cancel).Stop()
	<-a.ended
}

func (a *attendant) failure() error {
	if err := a.unloaded.Load(); err != nil {
		return *err
	}
	return nil
}

func (a *attendant) answer(asked *pluginv1.AttendResponse) *pluginv1.AttendRequest {
	answer := new(pluginv1.AttendRequest)
	var err error
	switch ask := asked.Ask.(type) {
	case *pluginv1.AttendResponse_Warning:
		a.note(ask.Warning)
	case *pluginv1.AttendResponse_Missed:
		a.missed.Store(true)
		a.note(ask.Missed)
	case *pluginv1.AttendResponse_Load:
		answer.Secret, err = a.load(ask.Load)
	case *pluginv1.AttendResponse_Save:
		err = a.save(ask.Save.GetName(), ask.Save.GetValue())
	default:
		err = errors.New("the plugin asks for something that this Reprise does not know; upgrade Reprise")
	}
	if err != nil {
		answer.Error = strings.ToValidUTF8(err.Error(), "")
	}
	return answer
}

func (a *attendant) note(text string) {
	if text = a.process.secrets.mask(text); len(text) > warningBytes {
		text = strings.ToValidUTF8(text[:warningBytes], "") + "..."
	}
	switch {
	case len(a.warnings) > maxWarnings || slices.Contains(a.warnings, text):
		return
	case len(a.warnings) == maxWarnings:
		text = fmt.Sprintf("The plugin has more warnings than these %d.", maxWarnings)
	}
	if a.warnings = append(a.warnings, text); a.warn != nil {
		a.warn(text)
	}
}

func (a *attendant) load(name string) ([]byte, error) {
	if a.saved == nil {
		return nil, nil
	}
	value, err := a.saved.Load(name)
	if err != nil {
		err = fmt.Errorf("loading a secret that plugin %q saved: %w", a.process.name, err)
		a.unloaded.Store(&err)
		return nil, err
	}
	a.process.secrets.learnSaved(string(value))
	return value, nil
}

func (a *attendant) save(name string, value []byte) error {
	a.process.secrets.learnSaved(string(value))
	if a.saved == nil {
		return errors.New("only a source can save secrets")
	}
	if err := a.failure(); err != nil {
		return err // the connector has gone on without what it saved, and would replace that
	}
	return a.saved.Save(name, value)
}

func (p *process) check(ctx context.Context, saved Secrets) (warnings []string, err error) {
	p.checking.Lock()
	defer p.checking.Unlock()
	a, err := p.attend(ctx, saved, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.rpc.Check(ctx, &pluginv1.CheckRequest{})
	a.leave()
	if err := a.failure(); err != nil {
		return a.warnings, err
	}
	return a.warnings, p.outcome(ctx, response.GetFailure(), err)
}
