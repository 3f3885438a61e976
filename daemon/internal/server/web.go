package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/access"
	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// newWeb returns the server of all that is not gRPC.
func (s *Server) newWeb() (*http.Server, error) {
	gateway := newGateway()
	if err := pb.RegisterRepriseServiceHandler(context.Background(), gateway, s.gateway); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("GET /openapi.json", s.guarded(access.Viewer, func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, pb.OpenAPI)
		return nil
	}))
	mux.Handle("GET /metrics", s.guarded(access.Viewer, func(w http.ResponseWriter, r *http.Request) error {
		s.options.Metrics.ServeHTTP(w, r)
		return nil
	}))
	// Records skip the gateway, which would want them in base64 and copy them twice.
	mux.Handle("POST /v1/sources/{source}/records", s.guarded(access.Ingest, s.push))
	mux.Handle("POST /v1/sources/{source}/webhook", handler(s.webhook))
	mux.Handle("/v1/", s.guarded(access.Ingest, func(w http.ResponseWriter, r *http.Request) error {
		body, place, err := readBody(w, r, s.pushes, service.MaxRequestBytes)
		if place.keep(0); err != nil { // a call may last for hours
			return err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		gateway.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), requestKey{}, r)))
		return nil
	}))
	mux.Handle("/", s.options.Canvas)
	return &http.Server{
		Handler: mux, ReadHeaderTimeout: greetingTime, ReadTimeout: stallTime, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: piece,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}, nil
}

// A handler leaves the reply to ServeHTTP if it fails.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := r.Body
	err := h(w, r)
	if err == nil {
		return
	}
	if 0 <= r.ContentLength && r.ContentLength <= piece {
		writeError(w, err)
		return
	}
	// Many clients read no reply until they have sent all, and would see only a broken connection.
	control := http.NewResponseController(w)
	w.Header().Set("Connection", "close")
	_ = control.EnableFullDuplex() // every HTTP/1 connection can
	writeError(w, err)
	if errors.Join(control.Flush(), control.SetReadDeadline(time.Now().Add(greetingTime))) == nil {
		_, _ = io.Copy(io.Discard, body)
	}
}

// guarded lets only callers of a role, or a higher one, through to a handler.
func (s *Server) guarded(least access.Role, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header()["Cache-Control"], w.Header()["X-Content-Type-Options"] = noStore, noSniff
		caller, err := s.service.Tokens.Identify(r.Header.Get("Authorization"))
		if err == nil {
			err = caller.Needs(least, r.URL.Path)
		}
		if err != nil {
			return err
		}
		return next(w, r.WithContext(access.With(r.Context(), caller)))
	}
}

var noStore, noSniff, jsonType = []string{"no-store"}, []string{"nosniff"}, []string{"application/json"}
