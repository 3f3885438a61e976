package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

const rebuildUsage = "empty this `output`'s table, and fill it again from the stored history"

func (s *session) run() *cobra.Command {
	request := new(pb.RunRequest)
	command := s.command("run", "Read every source once, and deliver all that is pending", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) error {
			stream, err := api.Run(ctx, request)
			return s.report(ctx, api, stream, err)
		})
	command.Flags().StringSliceVar(&request.Rebuild, "rebuild", nil, rebuildUsage)
	command.Flags().StringSliceVar(&request.ConfirmDeletes, "confirm-deletes", nil, "delete all records that this snapshot `source` lacks, however many")
	return command
}

// report follows long work, and prints what came of it.
func (s *session) report(ctx context.Context, api pb.RepriseServiceClient, stream grpc.ServerStreamingClient[pb.Report], err error) error {
	r, err := follow(stream, err, reportProgress)
	if err != nil {
		return err
	}
	printDiagnostics(r.Warnings)
	if err := s.show(r, func() { printCounts(r.Sources, r.Outputs) }); err != nil {
		return err
	}
	return conclude(ctx, api, r)
}

func printCounts(bySource map[string]*pb.SourceCounts, byOutput map[string]*pb.OutputCounts) {
	sources, outputs := newTable("SOURCE", "READ", "STORED", "UNCHANGED", "REJECTED"), newTable("OUTPUT", "PUBLISHED", "ERRORED", "SKIPPED", "ROWS")
	for _, name := range sortedNames(bySource) {
		c := bySource[name]
		sources.add(name, c.Read, c.Stored, c.Unchanged, c.Rejected)
	}
	for _, name := range sortedNames(byOutput) {
		c := byOutput[name]
		outputs.add(name, c.Published, c.Errored, c.Skipped, c.Rows)
	}
	printTables(sources, outputs)
}

// conclude says what the user should know or do next, and gives the exit status.
func conclude(ctx context.Context, api pb.RepriseServiceClient, r *pb.Report) (end error) {
	for _, note := range r.Notes {
		tell("Note: %s", note)
	}
	for _, name := range sortedNames(r.Sources) {
		if c := r.Sources[name]; c.Deleted > 0 {
			tell("Source %s no longer has %s, now deleted.", name, count(c.Deleted, "record"))
		}
		if c := r.Sources[name]; c.Rejected > 0 {
			end = exitRecords
			tell("Source %s rejected %s, which it keeps.%s", name, count(c.Rejected, "record"), example(ctx, api, &pb.ListErrorsRequest{Source: name}))
		}
	}
	errored := false
	for _, name := range sortedNames(r.Outputs) {
		c := r.Outputs[name]
		for _, assertion := range sortedNames(c.Warned) {
			tell("Warning: in output %s, the assertion %s failed for %s.", name, assertion, count(c.Warned[assertion], "version"))
		}
		if c.Errored > 0 {
			end, errored = exitRecords, true
			tell("Output %s could not map %s.%s", name, count(c.Errored, "version"), example(ctx, api, &pb.ListErrorsRequest{Output: name}))
		}
	}
	if r.LinkErrors > 0 {
		end = exitRecords
		tell("The link keys of %s could not be computed, so nothing joins them.", count(r.LinkErrors, "version"))
	}
	switch {
	case errored:
		tell("`reprise errors` lists them. After a fix, `reprise replay SOURCE --errored` maps them again.")
	case end != nil:
		tell("`reprise errors` lists them.")
	}
	tellReplayDue(r.ReplayDue)
	for _, failure := range r.Failures {
		end = exitFailed
		tell("Error: %s", failure)
	}
	return end
}

// example shows the newest of the first errors in a list, so that the cause is at hand.
func example(ctx context.Context, api pb.RepriseServiceClient, request *pb.ListErrorsRequest) string {
	list, _ := api.ListErrors(ctx, request) // the counts stand without an example
	var newest *pb.RecordError
	for _, e := range list.GetErrors() {
		if e.Output == request.Output && (newest == nil || e.At.AsTime().Sub(newest.At.AsTime()) > time.Second) {
			newest = e
		}
	}
	if newest == nil {
		return ""
	}
	return fmt.Sprintf(" For example:\n  %s: %s", newest.Place, printable(reason(newest)))
}

func tellReplayDue(outputs []string) {
	if len(outputs) > 0 {
		tell("A replay is due: rows from an older mapping are still in %s.\n"+
			"`reprise deploy --replay` replaces them; an append table needs --rebuild OUTPUT.", strings.Join(outputs, ", "))
	}
}
