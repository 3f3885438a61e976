// Package server is the daemon: it keeps an engine serving, and offers the service on
// one port, as gRPC and as REST, and to the command line on a socket in the data folder.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/test/bufconn"

	"github.com/reprise-data/reprise/daemon/internal/access"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Options say how a daemon is reached, and how it stops.
type Options struct {
	Listen          string
	TLSCert, TLSKey string
	// Insecure allows plain text beyond loopback.
	Insecure bool
	// Drain bounds the time for which a stop waits for calls and deliveries.
	Drain time.Duration

	// Metrics answers /metrics, for viewers and above.
	Metrics http.Handler
	// Canvas answers every path that is not the API's, without a token.
	Canvas http.Handler
}

// A Server is a running daemon.
type Server struct {
	// URL is where it listens.
	URL string
	// NewToken is the admin token, if this start has made it.
	NewToken string

	options     Options
	engine      *engine.Engine
	service     *service.Service
	certificate atomic.Pointer[tls.Certificate]
	// Callers without a token have less room, and cannot take that of the others.
	pushes, webhooks *room
	// complaints keeps strangers from filling the log.
	complaints rate.Sometimes

	port, socket  net.Listener
	public, local *grpc.Server
	web           *http.Server
	gateway       *grpc.ClientConn
	health        *health.Server
}

// Start deploys the files, and serves until Stop. The caller closes the engine after that.
func Start(ctx context.Context, e *engine.Engine, o Options) (*Server, error) {
	s := &Server{options: o, engine: e, service: service.New(e), pushes: newRoom(128 << 20), webhooks: newRoom(64 << 20), health: health.NewServer()}
	s.complaints.Interval = time.Minute
	if err := s.start(access.With(ctx, service.Owner())); err != nil {
		s.stopListening()
		return nil, service.StatusOf(err)
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) (err error) {
	if running, err := DialSocket(ctx, s.engine.Data); err == nil {
		running.Close()
		return fmt.Errorf("a daemon is already serving the store %s; other commands use it as they are, and a second daemon needs its own --data", s.engine.Data)
	}
	if err := s.listen(); err != nil {
		return err
	}
	deployed, err := s.engine.Serve(ctx, access.From(ctx).Name)
	if err != nil {
		return err
	}
	for _, warning := range deployed.Warnings {
		slog.Warn(warning.Summary, "detail", warning.Detail, "file", warning.File, "line", warning.Line)
	}
	s.service.AuditDeploy(ctx, deployed, nil)
	if err := errors.Join(s.service.Tokens.Load(), s.writeAdminToken(ctx)); err != nil {
		return err
	}
	if s.socket, err = listenSocket(s.engine.Data); err != nil {
		return err
	}
	// The gateway is a client like any other, so no rule has a second form.
	inner := bufconn.Listen(256 << 10)
	if s.gateway, err = service.Dial(inner.DialContext, queryChecks...); err != nil {
		return err
	}
	if s.web, err = s.newWeb(); err != nil {
		return err
	}
	s.public, s.local = s.newPublic(), s.newLocal()
	calls, pages := s.split()
	// Each of these ends only by Stop.
	go func() { _ = s.public.Serve(calls) }()
	go func() { _ = s.public.Serve(inner) }()
	go func() { _ = s.local.Serve(s.socket) }()
	go func() { _ = s.web.Serve(pages) }()
	slog.Info("serving", "url", s.URL, "revision", deployed.Revision.Number, "version", service.Version())
	return nil
}

// writeAdminToken makes an admin token if the data folder has no file of one.
func (s *Server) writeAdminToken(ctx context.Context) error {
	path := filepath.Join(s.engine.Data, "admin.token")
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// An earlier one, as in a restored store, may still be in use.
	request := &pb.CreateTokenRequest{Name: "admin", Role: access.Admin.String()}
	token, err := s.service.CreateToken(ctx, request)
	for n := 2; errors.Is(err, access.ErrNameTaken); n++ {
		request.Name = "admin-" + strconv.Itoa(n)
		token, err = s.service.CreateToken(ctx, request)
	}
	if s.service.Audit(ctx, "CreateToken", request, nil, err); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.engine.Data, ".token-*") // readable by its owner only
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, token.Token)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	s.NewToken = token.Token
	slog.Info("wrote an admin token", "file", path)
	return os.Rename(file.Name(), path)
}

// Reload reads the certificate again, and deploys the files. What fails stays as it was.
func (s *Server) Reload(ctx context.Context, by string) {
	if err := s.loadCertificate(); err != nil {
		slog.Error("the old certificate stays in use", "error", err)
	}
	ctx = access.With(ctx, &access.Caller{Name: by, Role: access.Admin})
	deployed, err := s.service.Deploy(ctx, new(pb.DeployRequest))
	if s.service.Audit(ctx, "Deploy", nil, deployed, err); err != nil {
		slog.Error("the deploy failed, so the old revision keeps running", "error", err)
	}
	for _, warning := range deployed.GetWarnings() {
		slog.Warn(warning.Summary, "detail", warning.Detail, "file", warning.File, "line", warning.Line)
	}
}

func (s *Server) stopListening() {
	if s.port != nil {
		s.port.Close()
	}
	if s.socket != nil {
		s.socket.Close()
	}
}

// Stop takes no more calls, lets those under way end, and delivers what is pending, all
// within the time allowed. What is left is delivered after the next start.
func (s *Server) Stop() {
	slog.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), s.options.Drain)
	defer cancel()
	s.health.Shutdown()
	s.stopListening()

	// A call that only watches would never end, so calls get a part of the time.
	brief, ended := context.WithTimeout(ctx, s.options.Drain/5)
	defer ended()
	var calls sync.WaitGroup
	calls.Go(s.local.GracefulStop)
	calls.Go(func() {
		_ = s.web.Shutdown(ctx) // Close follows
		s.public.GracefulStop()
	})
	go func() {
		calls.Wait()
		ended()
	}()
	<-brief.Done()
	s.engine.Drain(ctx)

	cancel()
	s.web.Close()
	s.gateway.Close()
	s.local.Stop()
	s.public.Stop()
	calls.Wait()
}
