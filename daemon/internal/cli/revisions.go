package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func deployFlags(command *cobra.Command, replay *bool, rebuild *[]string) {
	command.Flags().BoolVar(replay, "replay", false, "also replay what changed in merge and history tables, fill new tables, and wait")
	command.Flags().StringSliceVar(rebuild, "rebuild", nil, rebuildUsage)
}

func (s *session) deploy() *cobra.Command {
	request := new(pb.DeployRequest)
	command := s.command("deploy", "Make the files the running revision", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) error {
			deployed, err := api.Deploy(ctx, request)
			if err != nil {
				return err
			}
			return s.finishDeploy(ctx, api, deployed, request.Rebuild, request.Replay)
		})
	deployFlags(command, &request.Replay, &request.Rebuild)
	return command
}

func (s *session) rollback() *cobra.Command {
	request := new(pb.RollbackRequest)
	command := s.command("rollback [REVISION]", "Write an earlier revision's files back, and deploy them", cobra.MaximumNArgs(1),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) (err error) {
			if request.Revision, err = revisionArg(args); err != nil {
				return err
			}
			deployed, err := api.Rollback(ctx, request)
			if err != nil {
				return err
			}
			return s.finishDeploy(ctx, api, deployed, request.Rebuild, request.Replay)
		})
	command.Long = command.Short + ". The default is the one before the running one.\nA file with changes that were never deployed is kept as NAME.bak."
	deployFlags(command, &request.Replay, &request.Rebuild)
	return command
}

func revisionArg(args []string) (int64, error) {
	if len(args) == 0 {
		return 0, nil
	}
	number, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || number < 1 {
		return 0, usage("%q is not a revision's number; `reprise revisions` lists them", args[0])
	}
	return number, nil
}

// finishDeploy reports a deploy, and waits for the work that it has started.
func (s *session) finishDeploy(ctx context.Context, api pb.RepriseServiceClient, d *pb.DeployResponse, toFill []string, replay bool) (err error) {
	printDiagnostics(d.Warnings)
	switch {
	case s.json:
	case d.Changed:
		fmt.Printf("Deployed revision %d.\n", d.Revision)
	default:
		fmt.Printf("The files are those of revision %d, which is running.\n", d.Revision)
	}
	r := &pb.Report{ReplayDue: d.ReplayDue}
	if replay {
		toFill = slices.Compact(slices.Sorted(slices.Values(slices.Concat(toFill, d.Unfilled))))
	}
	d.Unfilled = slices.DeleteFunc(d.Unfilled, func(output string) bool { return slices.Contains(toFill, output) })
	if len(toFill)+len(d.Replays) > 0 {
		stream, err := api.Finish(ctx, &pb.FinishRequest{Outputs: toFill, Replays: d.Replays})
		if r, err = follow(stream, err, reportProgress); err != nil {
			return err
		}
		d.ReplayDue, d.Outputs = r.ReplayDue, r.Outputs
	}
	if len(r.Outputs) > 0 && !s.json {
		fmt.Println()
	}
	if err := s.show(d, func() { printCounts(nil, r.Outputs) }); err != nil {
		return err
	}
	if len(d.Unfilled) > 0 && !s.viaDaemon {
		tell("`reprise deploy --replay`, or the next run, fills %s from the stored history.", strings.Join(d.Unfilled, ", "))
	}
	return conclude(ctx, api, r)
}

func (s *session) revisions() *cobra.Command {
	var limit int32
	command := s.command("revisions [REVISION]", "List the revisions, or show one's files", cobra.MaximumNArgs(1),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			if len(args) > 0 {
				return s.showRevision(ctx, api, args)
			}
			list, err := api.ListRevisions(ctx, &pb.ListRevisionsRequest{PageSize: limit})
			if err != nil {
				return err
			}
			return s.show(list, func() {
				t := newTable("REVISION", "DEPLOYED", "BY", "CHANGED")
				for _, r := range list.Revisions {
					t.add(r.Number, r.DeployedAt, r.DeployedBy, strings.Join(r.ChangedFiles, ", "))
				}
				t.print()
			})
		})
	limitFlag(command, &limit)
	return command
}

func limitFlag(command *cobra.Command, limit *int32) {
	command.Flags().Int32Var(limit, "limit", 20, "list the newest `N`")
}

func (s *session) showRevision(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
	number, err := revisionArg(args)
	if err != nil {
		return err
	}
	r, err := api.GetRevision(ctx, &pb.GetRevisionRequest{Number: number})
	if err != nil {
		return err
	}
	return s.show(r, func() {
		for _, name := range sortedNames(r.Files) {
			fmt.Printf("# %s\n%s\n", printable(name), printableLines(strings.ReplaceAll(r.Files[name], "\r\n", "\n")))
		}
	})
}
