package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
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

func (s *session) backup() *cobra.Command {
	return s.command("backup FILE", "Write the whole store, as of one moment, to a file", takes("FILE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			if !replaceable(args[0]) {
				return usage("%s exists and is not a backup, so it is not replaced; name another file", args[0])
			}
			// The file appears whole or not at all, so that a good backup is never lost to a bad one.
			file, err := os.CreateTemp(filepath.Dir(args[0]), ".reprise-backup-*")
			if err != nil {
				return usage("the backup cannot be written in %s: %v", filepath.Dir(args[0]), errors.Unwrap(err))
			}
			defer os.Remove(file.Name())
			defer file.Close()
			written, err := receiveBackup(ctx, api, file)
			if err == nil {
				err = publish(file, args[0])
			}
			if err != nil {
				return err
			}
			return s.show(&pb.CareReport{BytesAfter: written}, func() { fmt.Printf("Wrote %s (%s).\n", args[0], size(written)) })
		})
}

// replaceable reports whether a path is free, or has an empty file or an earlier backup.
func replaceable(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true // if it cannot be written either, that is said next
	}
	if !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const firstWords = "reprise backup "
	start, err := io.ReadAll(io.LimitReader(file, int64(len(firstWords))))
	return err == nil && strings.HasPrefix(firstWords, string(start))
}

func receiveBackup(ctx context.Context, api pb.RepriseServiceClient, file *os.File) (written int64, failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := api.Backup(ctx, new(pb.BackupRequest))
	_, err = follow(stream, err, func(piece *pb.BackupResponse) (*pb.Progress, string) {
		if _, err := file.Write(piece.Data); err != nil {
			failure = err
			cancel()
		}
		written += int64(len(piece.Data))
		return piece.Progress, size(written)
	})
	return written, cmp.Or(failure, err)
}

func publish(file *os.File, path string) error {
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (s *session) restore() *cobra.Command {
	return s.command("restore FILE", "Make the store out of a backup, in an empty data folder", takes("FILE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			stream, err := api.Restore(ctx, &pb.RestoreRequest{Path: args[0]})
			return s.care(stream, err, func(*pb.CareReport) {
				fmt.Printf("Restored %s. The next run reads on from the backup's checkpoints, and brings the tables in step.\n", s.options.Data)
				if status, _ := api.Status(ctx, new(pb.StatusRequest)); status.GetFilesChanged() { // the restore stands without this
					tell("The config folder does not have the files that were running then. `reprise rollback %d` writes those back.", status.Revision)
				}
			})
		})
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
