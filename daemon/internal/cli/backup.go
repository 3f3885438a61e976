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

	"github.com/spf13/cobra"

	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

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
	start, err := io.ReadAll(io.LimitReader(file, int64(len(store.BackupMagic))))
	return err == nil && strings.HasPrefix(store.BackupMagic, string(start))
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
