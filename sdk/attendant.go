package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
)

// An attendant is the daemon, as one Check or Read can ask things of it. It has
// a stream of its own, so that it answers while batches wait or after a cancel.
type attendant struct {
	mu     sync.Mutex // one question at a time
	stream pluginv1.PluginService_AttendServer
	ended  chan struct{}
	cancel context.CancelFunc // of the call
}

func (s *server) Attend(stream pluginv1.PluginService_AttendServer) error {
	a := &attendant{stream: stream, ended: make(chan struct{})}
	s.mu.Lock()
	s.attendant = a
	err := stream.Send(new(pluginv1.AttendResponse))
	s.mu.Unlock()
	select {
	case <-a.ended:
	case <-stream.Context().Done():
	}
	return err
}

// attended returns the context for a Check or Read, and what to call after it.
func (s *server) attended(ctx context.Context) (_ context.Context, ended func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.attendant
	if s.attendant = nil; a == nil {
		return ctx, func() {}
	}
	ctx, a.cancel = context.WithCancel(ctx)
	return context.WithValue(WithWarnings(ctx, a.warn), secretsKey{}, a), func() {
		a.cancel()
		a.mu.Lock()
		defer a.mu.Unlock()
		a.stream = nil
		close(a.ended)
	}
}

func (a *attendant) ask(question *pluginv1.AttendResponse) (*pluginv1.AttendRequest, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stream == nil {
		return nil, errors.New("the call has already returned")
	}
	_ = a.stream.Send(question) // if it fails, so does Recv
	answer, err := a.stream.Recv()
	if err != nil {
		return nil, errors.New("the daemon no longer answers")
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return answer, nil
}

func (a *attendant) warn(warning Warning) {
	text := validText(warning.Text[:min(len(warning.Text), excerptBytes)])
	if !warning.Missed {
		_, _ = a.ask(&pluginv1.AttendResponse{Ask: &pluginv1.AttendResponse_Warning{Warning: text}})
	} else if _, err := a.ask(&pluginv1.AttendResponse{Ask: &pluginv1.AttendResponse_Missed{Missed: text}}); err != nil {
		a.cancel() // or the read would pass for a whole one
	}
}

func (a *attendant) load(name string) (string, bool) {
	answer, err := a.ask(&pluginv1.AttendResponse{Ask: &pluginv1.AttendResponse_Load{Load: validText(name)}})
	if err != nil {
		// Going on as if there were none could spend a token that has been replaced.
		a.cancel()
		return "", false
	}
	return string(answer.Secret), answer.Secret != nil
}

func (a *attendant) save(name, value string) error {
	secret := &pluginv1.AttendResponse_Secret{Name: validText(name), Value: []byte(value)}
	if _, err := a.ask(&pluginv1.AttendResponse{Ask: &pluginv1.AttendResponse_Save{Save: secret}}); err != nil {
		return fmt.Errorf("saving the secret %q: %w", name, err)
	}
	return nil
}
