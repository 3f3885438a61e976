package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"google.golang.org/grpc"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/plan"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
	"github.com/reprise-data/reprise/sdk/column"
)

// Plan implements the API.
func (s *Service) Plan(r *pb.PlanRequest, stream grpc.ServerStreamingServer[pb.PlanResponse]) error {
	ctx := stream.Context()
	if r.Sample < 0 {
		return badRequest("the sample is a number of versions, or 0 for all")
	}
	compiled, err := s.valid(ctx, r.Draft, revision.Tables, true)
	if err != nil {
		return err
	}
	response := &pb.PlanResponse{Outputs: map[string]*pb.OutputPlan{}, Warnings: diagnostics(compiled.Pipeline.Files.Explain(compiled.Diagnostics))}
	var p *plan.Plan
	switch d, err := s.engine.Deployment(ctx); {
	case errors.Is(err, engine.ErrNothingDeployed):
		p = plan.New(nil, compiled.Graph)
	case err != nil:
		return err
	default:
		p, response.Revision = plan.New(d.Graph, compiled.Graph), d.Revision.Number
		if response.Refusals, err = s.comparePlan(ctx, d, compiled, p, r.Sample, stream); err != nil {
			return err
		}
		if response.ReplayDue, err = d.ReplayDue(); err != nil {
			return err
		}
	}
	for _, t := range p.Tables {
		if t.After != nil {
			response.Outputs[t.After.Name] = outputPlan(t)
			continue
		}
		name := t.Before.Name
		if response.Outputs[name] != nil { // the output goes on, into another table
			name = t.Before.Destination.Name + "." + t.Before.Table
		}
		response.Outputs[name] = &pb.OutputPlan{Change: pb.OutputPlan_REMOVED, Mode: string(t.Before.Mode)}
	}
	for _, missing := range p.Missing {
		response.MissingPaths = append(response.MissingPaths, &pb.MissingPath{Path: strings.Join(missing.Path, "."), Columns: missing.Columns})
	}
	response.Sampled = p.Sampled
	return stream.Send(response)
}

// comparePlan maps the history, and returns what a deploy would refuse.
func (s *Service) comparePlan(ctx context.Context, d *engine.Deployment, compiled *revision.Compiled, p *plan.Plan, sample int64,
	stream grpc.ServerStreamingServer[pb.PlanResponse]) (refusals []*pb.Diagnostic, err error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	err = compiled.Admit(ctx, snapshot, nil)
	if refused, is := errors.AsType[*revision.Invalid](err); is {
		refusals = diagnostics(refused.Diagnostics)
	} else if err != nil {
		return nil, err
	}
	history := &plan.History{
		Snapshot: snapshot, Running: d.Revision,
		Load: func(r *store.Revision) *mapping.Graph {
			if earlier := s.engine.Compiler.Load(ctx, r); earlier.Err() == nil {
				return earlier.Graph
			}
			return nil
		},
		Permit: func(g *mapping.Graph, o *mapping.Output) error { return checkPython(ctx, g, mapping.Target{Output: o}) },
	}
	last := time.Now()
	return refusals, p.Compare(ctx, history, sample, func(done, total int64) {
		if time.Since(last) >= engine.ReportEvery {
			last = time.Now()
			_ = stream.Send(&pb.PlanResponse{Progress: &pb.Progress{Phase: "Comparing", Done: done, Total: total}}) // a client that has gone ends ctx
		}
	})
}

func outputPlan(t *plan.Table) *pb.OutputPlan {
	out := &pb.OutputPlan{
		Change: pb.OutputPlan_CHANGED, Mode: string(t.After.Mode), Versions: t.Versions, RowsBefore: t.RowsBefore, RowsAfter: t.RowsAfter,
		RowsAdded: t.RowsAdded, RowsRemoved: t.RowsRemoved, RowsChanged: t.RowsChanged, NewErrors: t.NewErrors, FixedErrors: t.FixedErrors,
		RowsLeftByErrors: t.RowsLeftByErrors, AddedExamples: examples(t.Added), RemovedExamples: examples(t.Removed), ErrorExamples: examples(t.Errored), Columns: map[string]*pb.ColumnPlan{},
	}
	if !t.Affected() {
		out.Change = pb.OutputPlan_UNAFFECTED
		return out
	}
	if t.Before == nil {
		out.Change = pb.OutputPlan_ADDED
	}
	for i, c := range t.Columns {
		before, after := t.Types(c)
		if typeName(before) != typeName(after) {
			out.SchemaChanges = append(out.SchemaChanges, &pb.SchemaChange{Column: c.Name, Before: typeName(before), After: typeName(after)})
		}
		change := &t.Changes[i]
		columnPlan := &pb.ColumnPlan{Changed: change.Changed, Examples: examples(change.Examples)}
		if isExact(before) || isExact(after) {
			var difference apd.Decimal
			_, _ = apd.BaseContext.Sub(&difference, change.SumAfter.Total(), change.SumBefore.Total()) // without a precision, it cannot fail
			columnPlan.SumBefore, columnPlan.SumAfter = change.SumBefore.Total().Text('f'), change.SumAfter.Total().Text('f')
			columnPlan.Difference = difference.Text('f')
		}
		if change.Changed > 0 || columnPlan.SumBefore != "" {
			out.Columns[c.Name], out.ColumnOrder = columnPlan, append(out.ColumnOrder, c.Name)
		}
	}
	return out
}

func typeName(t *column.Type) string {
	if t == nil {
		return ""
	}
	return t.String()
}

func isExact(t *column.Type) bool {
	return t != nil && (t.Kind == column.Integer || t.Kind == column.Decimal)
}

func examples(all []plan.Example) (out []*pb.PlanExample) {
	for _, e := range all {
		out = append(out, &pb.PlanExample{Source: e.Source, Id: e.ID, Version: e.Version, Before: e.Before, After: e.After, Error: text(e.Err)})
	}
	return out
}
