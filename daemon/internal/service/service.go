// Package service is the use cases, as the gRPC service. It turns requests into calls
// on the engine, and results and errors into messages.
package service

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/reprise-data/reprise/daemon/internal/access"
	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Service implements the API on an engine.
type Service struct {
	pb.UnimplementedRepriseServiceServer
	Tokens *access.Tokens

	engine   *engine.Engine
	auditing sync.Mutex

	checked recent[string, *checked]
	lookup  recent[string, *link.Lookup]
}

// New returns the service of an engine.
func New(e *engine.Engine) *Service { return &Service{Tokens: &access.Tokens{Engine: e}, engine: e} }

// release is set by the linker in `make dist` and in the image, which may have no VCS data.
var release string

// Version returns the release that this program is.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// StatusOf gives an error the status that tells a client whose fault it is.
func StatusOf(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if invalid, is := errors.AsType[*revision.Invalid](err); is {
		s := status.New(codes.InvalidArgument, invalid.Error())
		if detailed, err := s.WithDetails(&pb.Diagnostics{Diagnostics: diagnostics(invalid.Diagnostics)}); err == nil {
			s = detailed
		}
		return s.Err()
	}
	code := codes.Unknown
	switch {
	case errors.As(err, new(engine.NotFound)):
		code = codes.NotFound
	case errors.As(err, new(engine.BadRequest)):
		code = codes.InvalidArgument
	case errors.As(err, new(access.Unauthenticated)):
		code = codes.Unauthenticated
	case errors.As(err, new(access.Denied)):
		code = codes.PermissionDenied
	case errors.Is(err, access.ErrNameTaken):
		code = codes.AlreadyExists
	case errors.Is(err, revision.ErrChanged):
		code = codes.Aborted
	case errors.Is(err, errReadOnly):
		code = codes.FailedPrecondition
	case errors.Is(err, store.ErrBusy):
		code = codes.Unavailable
	case errors.Is(err, store.ErrFull):
		code = codes.ResourceExhausted
	case errors.Is(err, store.ErrNotEmpty):
		code = codes.FailedPrecondition
	case errors.Is(err, value.ErrDamaged):
		code = codes.DataLoss
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	}
	return status.Error(code, text(err.Error()))
}

func badRequest(format string, args ...any) error {
	return engine.BadRequest(fmt.Sprintf(format, args...))
}

func diagnostics(explained []config.Explained) (all []*pb.Diagnostic) {
	for _, d := range explained {
		all = append(all, &pb.Diagnostic{
			Warning: d.Warning, Summary: text(d.Summary), Detail: text(d.Detail), File: text(d.File),
			Line: int32(d.Line), Column: int32(d.Column), Text: text(d.Text), Address: texts(d.Address), Attribute: text(d.Attribute),
		})
		if d.Span != nil {
			all[len(all)-1].Span = &pb.Span{Start: int32(d.Span[0]), End: int32(d.Span[1])}
		}
	}
	return all
}

// text makes any bytes fit a string field, which must be UTF-8.
func text(s string) string { return strings.ToValidUTF8(s, "\ufffd") }

func texts(all []string) (valid []string) {
	for _, s := range all {
		valid = append(valid, text(s))
	}
	return valid
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return text(err.Error())
}

// timestamp leaves out a time that is zero.
func timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// view calls look with the running revision and a snapshot of the store.
func view[T any](ctx context.Context, s *Service, look func(*engine.Deployment, *store.Snapshot) (T, error)) (none T, _ error) {
	d, err := s.engine.Deployment(ctx)
	if err != nil {
		return none, err
	}
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	return look(d, snapshot)
}

// viewOrEmpty is view for a reply that is empty, and no error, before the first deploy.
func viewOrEmpty[T any](ctx context.Context, s *Service, look func(*engine.Deployment, *store.Snapshot) (*T, error)) (*T, error) {
	response, err := view(ctx, s, look)
	if errors.Is(err, engine.ErrNothingDeployed) {
		return new(T), nil
	}
	return response, err
}

// reader reads the store, whatever is deployed. It is nil if there is no store, and makes none.
func (s *Service) reader() (_ *store.Reader, done func(), _ error) {
	if !store.Exists(s.engine.Data) {
		return nil, func() {}, nil
	}
	stored, err := s.engine.Store()
	if err != nil {
		return nil, nil, err
	}
	snapshot := stored.Snapshot()
	reader := snapshot.Reader()
	return reader, func() {
		reader.Close()
		snapshot.Close()
	}, nil
}
