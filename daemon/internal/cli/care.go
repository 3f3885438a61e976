package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// A byteSize is a flag such as 2GiB.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	return size(int64(*b))
}

func (b *byteSize) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if *b = byteSize(bytes); err != nil || *b <= 0 {
		return errors.New("write a size such as 512MiB or 2GiB")
	}
	return nil
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// care follows work on the whole store, and prints its result.
func (s *session) care(stream grpc.ServerStreamingClient[pb.CareReport], err error, forPeople func(*pb.CareReport)) error {
	r, err := follow(stream, err, func(r *pb.CareReport) (*pb.Progress, string) { return r.Progress, "" })
	if err == nil {
		err = s.show(r, func() { forPeople(r) })
	}
	if err == nil && len(r.Damage) > 0 {
		return exitFailed
	}
	return err
}

func (s *session) verify() *cobra.Command {
	return s.command("verify", "Read the whole store, and name what is damaged", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) error {
			stream, err := api.Verify(ctx, new(pb.VerifyRequest))
			return s.care(stream, err, func(r *pb.CareReport) {
				fmt.Printf("Read %s in %s.", count(r.Versions, "version"), count(r.Blocks, "block"))
				if len(r.Damage) == 0 {
					fmt.Println(" Nothing is damaged.")
					return
				}
				fmt.Printf(" The store is damaged:\n  %s\n", printableLines(strings.Join(r.Damage, "\n  ")))
				tell("The rest can still be read. To mend it, restore a backup into an empty data folder.")
			})
		})
}

func (s *session) compact() *cobra.Command {
	request := new(pb.CompactRequest)
	command := s.command("compact", "Apply retention, merge small blocks, and give back the space", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) (err error) {
			if request.NewKeyFile != "" {
				if request.NewKeyFile, err = filepath.Abs(request.NewKeyFile); err != nil {
					return err
				}
			}
			stream, err := api.Compact(ctx, request)
			return s.care(stream, err, func(r *pb.CareReport) {
				fmt.Printf("%s → %s. Retention erased %s, and merging saved %s.\n",
					size(r.BytesBefore), size(r.BytesAfter), count(r.Expired, "version"), count(r.BlocksMerged, "block"))
				if request.NewKeyFile != "" {
					tell("From now on, start reprise with --key-file %s. Earlier backups keep the key that they had.", request.NewKeyFile)
				}
			})
		})
	command.Flags().StringVar(&request.NewKeyFile, "new-key-file", "", "encrypt the store with this `file`'s secret from now on")
	return command
}

func (s *session) forget() *cobra.Command {
	var ids []string
	command := s.command("forget SOURCE --ids A,B", "Erase records for good, and keep them from returning", takes("SOURCE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			stream, err := api.Forget(ctx, &pb.ForgetRequest{Source: args[0], Ids: splitIDs(ids)})
			return s.care(stream, err, func(r *pb.CareReport) {
				fmt.Printf("Forgot %s. Copies may be left in:\n  %s\n", count(r.Forgotten, "record"), strings.Join(r.Unreached, "\n  "))
			})
		})
	command.Flags().StringArrayVar(&ids, "ids", nil, "the records: a `list` of unique IDs or scids, with commas")
	return command
}
