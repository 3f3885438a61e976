package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func (s *session) source() *cobra.Command {
	command := &cobra.Command{Use: "source", Short: "Run, pause or resume one source, push to it, or see its runs and checkpoint", Args: takes(), RunE: help}
	type call = func(pb.RepriseServiceClient, context.Context, *pb.SourceRequest, ...grpc.CallOption) (*pb.SourceStatus, error)
	switching := func(use, short, done string, call call) *cobra.Command {
		return s.command(use+" SOURCE", short, takes("SOURCE"), func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			status, err := call(api, ctx, &pb.SourceRequest{Source: args[0]})
			if err != nil {
				return err
			}
			return s.show(status, func() { fmt.Println(done, args[0]+".") })
		})
	}
	command.AddCommand(
		s.command("run SOURCE", "Read a source now", takes("SOURCE"), func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			run, err := api.RunSource(ctx, &pb.SourceRequest{Source: args[0]})
			if err != nil {
				return err
			}
			r := &pb.Report{Sources: map[string]*pb.SourceCounts{args[0]: run.Counts}, Notes: run.Notes}
			if run.Error != "" {
				r.Failures = []string{run.Error}
			}
			return cmp.Or(s.show(run, func() { printCounts(r.Sources, nil) }), conclude(ctx, api, r))
		}),
		s.command("push SOURCE", "Store the JSON records on standard input", takes("SOURCE"), s.push),
		switching("pause", "Stop a source's schedule", "Paused", pb.RepriseServiceClient.PauseSource),
		switching("resume", "Start a source's schedule again", "Resumed", pb.RepriseServiceClient.ResumeSource),
		s.runs(), s.checkpoint(),
	)
	return command
}

func help(command *cobra.Command, _ []string) error { return command.Help() }

func (s *session) push(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
	records, err := io.ReadAll(io.LimitReader(os.Stdin, service.MaxRequestBytes))
	if err != nil {
		return err
	}
	if len(records) > service.MaxRequestBytes-1024 {
		return usage("a push holds up to 64 MiB; split the input, or read it with the file plugin")
	}
	counts, err := api.Push(ctx, &pb.PushRequest{Source: args[0], Records: records})
	if err != nil {
		return err
	}
	r := &pb.Report{Sources: map[string]*pb.SourceCounts{args[0]: counts}}
	return cmp.Or(s.show(counts, func() { printCounts(r.Sources, nil) }), conclude(ctx, api, r))
}

func (s *session) runs() *cobra.Command {
	var limit int32
	command := s.command("runs SOURCE", "List the runs that found something or failed", takes("SOURCE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			list, err := api.ListRuns(ctx, &pb.ListRunsRequest{Source: args[0], PageSize: limit})
			if err != nil {
				return err
			}
			t := newTable("STARTED", "TOOK", "READ", "STORED", "UNCHANGED", "REJECTED", "ERROR")
			for _, r := range list.Runs {
				c := r.Counts
				t.add(r.StartedAt, r.EndedAt.AsTime().Sub(r.StartedAt.AsTime()).Round(time.Millisecond), c.Read, c.Stored, c.Unchanged, c.Rejected, r.Error)
			}
			return s.show(list, t.print)
		})
	limitFlag(command, &limit)
	return command
}

func (s *session) checkpoint() *cobra.Command {
	var reset bool
	command := s.command("checkpoint SOURCE", "Show where a source's next read starts", takes("SOURCE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			call := api.GetCheckpoint
			if reset {
				call = api.ResetCheckpoint
			}
			checkpoint, err := call(ctx, &pb.SourceRequest{Source: args[0]})
			if err != nil {
				return err
			}
			return s.show(checkpoint, func() {
				fmt.Println(printable(cmp.Or(checkpoint.Checkpoint, "The next read starts from the beginning.")))
			})
		})
	command.Flags().BoolVar(&reset, "reset", false, "start from the beginning; records that are unchanged are not stored again")
	return command
}
