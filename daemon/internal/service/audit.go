package service

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/reprise-data/reprise/daemon/internal/access"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Audit adds a call to the audit log. Its request and its response may be nil.
func (s *Service) Audit(ctx context.Context, call string, request, response any, failure error) {
	code := status.Code(StatusOf(failure))
	if !store.Exists(s.engine.Data) || code == codes.Unavailable {
		return // nothing can have changed
	}
	entry := &store.AuditEntry{At: time.Now().UTC(), By: callerName(ctx), Call: call, Request: summary(request, requestFields), Outcome: code.String()}
	if failure == nil {
		entry.Result = summary(response, resultFields)
	}
	s.auditing.Lock()
	defer s.auditing.Unlock()
	stored, err := s.engine.Store()
	if err == nil {
		err = stored.SaveAudit(entry)
	}
	switch log := slog.With("by", entry.By, "call", call, "request", entry.Request, "outcome", entry.Outcome, "result", entry.Result); {
	case !s.engine.Serving() && failure != nil: // the command says what is wrong with the store
	case err != nil:
		log.Error("the audit log cannot be written", "error", err)
	case s.engine.Serving():
		log.Info("audit")
	}
}

// AuditDeploy logs a deploy that was a part of something else, if it changed the revision.
func (s *Service) AuditDeploy(ctx context.Context, d *engine.Deployed, rebuild []string) {
	if d.Changed || len(rebuild) > 0 {
		s.Audit(ctx, "Deploy", &pb.DeployRequest{Rebuild: rebuild}, &pb.DeployResponse{Revision: d.Revision.Number, Changed: d.Changed}, nil)
	}
}

// The log outlives `forget` and cannot be edited, so it holds only these fields.
var (
	requestFields = []protoreflect.Name{
		"source", "id", "name", "role", "sources", "revision", "draft", "path", "rebuild", "replay", "confirm_deletes",
		"all_versions", "after", "before", "ids", "errored", "output",
	}
	resultFields = []protoreflect.Name{"id", "revision", "changed", "replays", "discarded"}
)

func summary(message any, fields []protoreflect.Name) string {
	m, ok := message.(proto.Message)
	if !ok {
		return ""
	}
	var parts []string
	for _, name := range fields {
		if field := m.ProtoReflect().Descriptor().Fields().ByName(name); field != nil && m.ProtoReflect().Has(field) {
			parts = append(parts, fmt.Sprintf("%s=%.500s", name, brief(field, m.ProtoReflect().Get(field))))
		}
	}
	return text(strings.Join(parts, " "))
}

func brief(field protoreflect.FieldDescriptor, v protoreflect.Value) string {
	var items []string
	switch {
	case field.IsList() && field.Name() == "ids":
		return fmt.Sprintf("(%d)", v.List().Len())
	case field.IsList():
		for i := range v.List().Len() {
			items = append(items, v.List().Get(i).String())
		}
	case field.Name() == "name" && access.IsToken(v.String()):
		return "(hidden)" // a token, given in place of its name
	case field.Message() == nil:
		return v.String()
	case !field.IsMap():
		switch m := v.Message().Interface().(type) {
		case *structpb.ListValue:
			return fmt.Sprintf("(%d)", len(m.Values))
		case *timestamppb.Timestamp:
			return m.AsTime().Format(time.RFC3339Nano)
		case *pb.Draft:
			for name := range m.Files {
				items = append(items, name)
			}
			for _, edit := range m.Edits {
				items = append(items, strings.Join(edit.Address[:min(len(edit.Address), 2)], "."))
			}
			slices.Sort(items)
			items = slices.Compact(items)
		}
	}
	return strings.Join(items, ",")
}

// ListAudit implements the API.
func (s *Service) ListAudit(_ context.Context, r *pb.ListAuditRequest) (*pb.ListAuditResponse, error) {
	reader, done, err := s.reader()
	if reader == nil {
		return new(pb.ListAuditResponse), err
	}
	defer done()
	entries, next, err := newestFirst(r, reader.Audit, func(e *store.AuditEntry) (*pb.AuditEntry, error) {
		return &pb.AuditEntry{Number: int64(e.Number), At: timestamp(e.At), By: e.By, Call: e.Call, Request: e.Request, Outcome: e.Outcome, Result: e.Result}, nil
	})
	return &pb.ListAuditResponse{Entries: entries, NextPageToken: next}, err
}
