package service

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// A checked is files that have been parsed, and what has been found out about them with
// one revision running. An editor makes several calls on each state of its draft.
type checked struct {
	pipeline    *config.Pipeline
	diagnostics config.Diagnostics
	permitted   atomic.Int64 // the revision beside which an editor may have it
	mappings    recent[int64, *revision.Compiled]
}

// compileFiles compiles files. The store is opened only if it has something to say: who
// may do what, or an output's columns.
func (s *Service) compileFiles(ctx context.Context, files config.Files, depth revision.Depth, withStore bool) (*revision.Compiled, error) {
	c, err := s.checked.get(revision.Hash(files), func() (*checked, error) {
		c := new(checked)
		c.pipeline, c.diagnostics = config.Parse(files)
		return c, nil
	})
	var running *store.Revision
	var number int64
	permit := permit(ctx)
	if permit != nil || withStore && slices.ContainsFunc(c.pipeline.Outputs, func(o *config.Output) bool { return o.Schema == nil }) {
		if running, err = s.engine.Running(); running != nil {
			number = running.Number
		}
	}
	if err == nil && permit != nil && (number == 0 || c.permitted.Load() != number) {
		if err = permit(running, c.pipeline); err == nil {
			c.permitted.Store(number)
		}
	}
	if err != nil {
		return nil, err
	}
	compile := func() (*revision.Compiled, error) {
		return s.engine.Compiler.Compile(ctx, c.pipeline, c.diagnostics, running, depth), ctx.Err()
	}
	if depth > revision.Mappings { // it depends on more than the files
		return compile()
	}
	return c.mappings.get(number, compile)
}

// A recent keeps the last thing that it was asked for, for a minute.
type recent[K comparable, V any] struct {
	mutex sync.Mutex
	key   K
	value *V
	timer *time.Timer
}

func (r *recent[K, V]) get(key K, compute func() (V, error)) (V, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.value == nil || r.key != key {
		v, err := compute()
		if err != nil {
			return v, err
		}
		r.key, r.value = key, &v
	}
	if r.timer == nil {
		r.timer = time.AfterFunc(time.Minute, func() {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.value = nil
		})
	}
	r.timer.Reset(time.Minute)
	return *r.value, nil
}

// compile compiles the files as they stand, or as a draft would leave them.
func (s *Service) compile(ctx context.Context, draft *pb.Draft, depth revision.Depth, withStore bool) (*revision.Compiled, error) {
	_, files, err := s.drafted(draft)
	if err != nil {
		return nil, err
	}
	return s.compileFiles(ctx, files, depth, withStore)
}

// valid is compile for callers that have no use for a pipeline with errors.
func (s *Service) valid(ctx context.Context, draft *pb.Draft, depth revision.Depth, withStore bool) (*revision.Compiled, error) {
	compiled, err := s.compile(ctx, draft, depth, withStore)
	if err != nil {
		return nil, err
	}
	return compiled, compiled.Err()
}

// Validate implements the API.
func (s *Service) Validate(ctx context.Context, r *pb.ValidateRequest) (*pb.ValidateResponse, error) {
	compiled, err := s.compile(ctx, r.Draft, revision.Plugins, false)
	if err != nil {
		return nil, err
	}
	response := &pb.ValidateResponse{
		Valid:       !compiled.Diagnostics.HasErrors(),
		Diagnostics: diagnostics(compiled.Pipeline.Files.Explain(compiled.Diagnostics)),
		Outputs:     map[string]*pb.OutputColumns{},
	}
	for _, o := range compiled.Outputs {
		response.Outputs[text(o.Name)] = &pb.OutputColumns{Mapped: int32(len(o.Columns) - len(o.Unmapped)), Unmapped: texts(o.Unmapped), FromTable: o.Schema == nil}
	}
	return response, nil
}
