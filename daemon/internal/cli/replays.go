package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/reprise-data/reprise/daemon/internal/service"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func (s *session) replay() *cobra.Command {
	var command *cobra.Command
	var after, before string
	var ids []string
	var detach bool
	request := new(pb.ReplayRequest)
	command = s.command("replay SOURCE", "Map stored records again, without reading the source", takes("SOURCE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) (err error) {
			request.Source, request.Ids = args[0], service.IDList(splitIDs(ids))
			if request.After, err = timeFlag(command, "after", after); err != nil {
				return err
			}
			if request.Before, err = timeFlag(command, "before", before); err != nil {
				return err
			}
			if detach {
				return s.startReplay(ctx, api, request)
			}
			stream, err := api.RunReplay(ctx, request)
			return s.report(ctx, api, stream, err)
		})
	command.Example = "  reprise replay orders\n  reprise replay orders --errored\n  reprise replay orders --after 2025-01-31 --all-versions --output order_history"
	flags := command.Flags()
	flags.BoolVar(&request.AllVersions, "all-versions", false, "every version, not only each record's latest")
	flags.StringVar(&after, "after", "", "only versions collected at this `time` or later (UTC, unless it has an offset)")
	flags.StringVar(&before, "before", "", "only versions collected before this `time`")
	flags.StringArrayVar(&ids, "ids", nil, "only these records: a `list` of unique IDs or scids, with commas")
	flags.BoolVar(&request.Errored, "errored", false, "only versions that are listed as errored")
	flags.StringVar(&request.Output, "output", "", "only into this `output`")
	flags.BoolVar(&detach, "detach", false, "leave the replay to the daemon, and do not wait")
	return command
}

// splitIDs returns the IDs of all --ids flags, or nil if there was none.
func splitIDs(lists []string) (ids []string) {
	for _, list := range lists {
		ids = append(ids, strings.Split(list, ",")...)
	}
	return ids
}

func timeFlag(command *cobra.Command, name, text string) (*timestamppb.Timestamp, error) {
	if !command.Flags().Changed(name) {
		return nil, nil
	}
	t, err := value.AsTime(value.OfText(strings.ToValidUTF8(text, "?")), value.Timestamp)
	if err != nil || t.IsNull() {
		return nil, usage("--%s takes a time such as 2025-01-31 or 2025-01-31T10:00:00Z, not %q", name, text)
	}
	return timestamppb.New(time.UnixMicro(t.Micros())), nil
}

func (s *session) startReplay(ctx context.Context, api pb.RepriseServiceClient, request *pb.ReplayRequest) error {
	status, err := api.Status(ctx, new(pb.StatusRequest))
	if err != nil {
		return err
	}
	if !status.Serving {
		return usage("--detach leaves the replay to the daemon, and none is running; start `reprise serve`, or leave the flag out")
	}
	r, err := api.StartReplay(ctx, request)
	if err != nil {
		return err
	}
	return s.show(r, func() { fmt.Printf("Started replay %s. `reprise replays watch %[1]s` follows it.\n", r.Id) })
}

func replayTable(replays ...*pb.Replay) *table {
	t := newTable("REPLAY", "SOURCE", "STATE", "DONE", "TOTAL", "STARTED", "BY", "RESULT")
	for _, r := range replays {
		t.add(r.Id, r.Request.GetSource(), strings.ToLower(r.State.String()), r.Done, r.Total, r.StartedAt, r.StartedBy, replayDetail(r))
	}
	return t
}

func replayDetail(r *pb.Replay) string {
	detail := outputDetail(r.Outputs)
	if r.SecondsLeft > 0 {
		detail += fmt.Sprintf("; about %v left", time.Duration(r.SecondsLeft)*time.Second)
	}
	if r.Error != "" {
		detail += "; " + r.Error
	}
	return detail
}

func (s *session) replays() *cobra.Command {
	var limit int32
	command := s.command("replays", "List, watch or cancel replays", takes(), func(ctx context.Context, api pb.RepriseServiceClient, _ []string) error {
		list, err := api.ListReplays(ctx, &pb.ListReplaysRequest{PageSize: limit})
		if err != nil {
			return err
		}
		return s.show(list, replayTable(list.Replays...).print)
	})
	limitFlag(command, &limit)
	command.AddCommand(
		s.command("watch ID", "Follow a replay until it ends", takes("ID"), func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			stream, err := api.WatchReplay(ctx, &pb.GetReplayRequest{Id: args[0]})
			r, err := follow(stream, err, func(r *pb.Replay) (*pb.Progress, string) {
				return &pb.Progress{Phase: "Replaying", Done: r.Done, Total: r.Total}, printable(replayDetail(r))
			})
			if err == nil {
				err = s.show(r, replayTable(r).print)
			}
			if err == nil && r.State != pb.Replay_DONE {
				err = exitFailed
			}
			return err
		}),
		s.command("cancel ID", "Stop a replay; what it has committed stays", takes("ID"), func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			r, err := api.CancelReplay(ctx, &pb.GetReplayRequest{Id: args[0]})
			if err != nil {
				return err
			}
			return s.show(r, replayTable(r).print)
		}),
	)
	return command
}
