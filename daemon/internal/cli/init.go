package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func (s *session) initialize() *cobra.Command {
	var command *cobra.Command
	var settings []string
	request := &pb.InitRequest{Settings: map[string]string{}}
	command = s.command("init FILE", "Write a working pipeline for a sample file", takes("FILE"),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) (err error) {
			if request.Path = args[0]; s.remote.url == "" {
				if request.Path, err = filepath.Abs(args[0]); err != nil {
					return err
				}
			}
			for _, setting := range settings {
				name, text, found := strings.Cut(setting, "=")
				if request.Settings[name] = text; !found {
					return usage("--set takes NAME=VALUE, as in --set encoding=windows-1252")
				}
			}
			r, err := api.Init(ctx, request)
			if err != nil {
				return err
			}
			if err := s.show(r, func() { printStarter(r) }); err != nil {
				return err
			}
			for _, note := range r.Notes {
				tell("Note: %s", note)
			}
			next := "`reprise run` fills"
			if s.remote.url != "" || s.served(ctx) {
				next = "`reprise deploy` has the daemon fill"
			}
			tell("Look %s over, the identity above all. Then %s the table %s.", r.File, next, r.Name)
			if r.Database != "" {
				database := r.Database
				if folder := command.Flag("config"); folder.Changed {
					database = filepath.Join(folder.Value.String(), database)
				}
				tell("To see its rows:\n  reprise-plugin-duckdb query %q 'from %q limit 10'", database, r.Name)
			}
			return nil
		})
	command.Example = "  reprise init orders.csv\n  reprise init export.txt --name orders --set encoding=windows-1252 --set header_row=3"
	command.Flags().StringVar(&request.Name, "name", "", "the `name` of the source, the table and the new file (default after FILE)")
	command.Flags().StringArrayVar(&settings, "set", nil, "a setting of the file plugin, as `NAME=VALUE`")
	return command
}

func printStarter(r *pb.InitResponse) {
	fmt.Printf("Wrote %s, from %s.\n\nidentity    %s\n", r.File, count(r.Sampled, "record"), printable(strings.Join(r.Identity, ", ")))
	if r.VersionBy != "" {
		fmt.Println("version_by ", printable(r.VersionBy))
	}
	t := newTable("COLUMN", "TYPE")
	for _, c := range r.Columns {
		t.add(c.Name, shorten(c.Type, 70))
	}
	fmt.Println()
	t.print()
}
