// Package cli is the command line: flags and printing. Every command is a call on the
// service, in a daemon if one is running and otherwise in this process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/service"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// The exit statuses.
const (
	exitFailed  exit = 1
	exitUsage   exit = 2 // or bad configuration
	exitRecords exit = 3 // done, but some records were rejected or errored
)

// An exit ends a command that has said all there is to say.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func usage(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// A session is one invocation.
type session struct {
	options   engine.Options
	remote    remote
	json      bool
	began     bool // the arguments were understood
	viaDaemon bool
}

// Main runs a command, and returns the exit status.
func Main(args []string, options engine.Options) int {
	if os.Getenv("GOMEMLIMIT") == "" {
		limitMemory(struct{}{})
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	s := &session{options: options}
	root := s.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !s.began {
		fmt.Fprintf(os.Stderr, "Error: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return int(exitUsage)
	}
	return int(s.explain(err))
}

func (s *session) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "reprise",
		Short: "Collect records, keep every version, map them, and keep tables in step",
		Long: "Reprise collects records, keeps every version, maps them, and keeps tables in step.\n\n" +
			"Exit status: 0 done; 1 failed; 2 bad usage or configuration; 3 done, but some records were rejected or errored.",
		Version:       service.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			s.began = true
			return s.resolveFolders()
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&s.options.Dir, "config", "c", ".", "the config `folder`")
	flags.StringVar(&s.options.Data, "data", "", "the store's `folder` (default .reprise in the config folder)")
	flags.StringArrayVar(&s.options.Plugins, "plugins", filepath.SplitList(os.Getenv("REPRISE_PLUGINS")),
		"a `folder` to search for plugins before that of reprise itself (default $REPRISE_PLUGINS)")
	flags.StringVar(&s.options.Storage.KeyFile, "key-file", os.Getenv("REPRISE_KEY_FILE"), "the `file` with whose secret the store and its backups are encrypted (default $REPRISE_KEY_FILE)")
	flags.Var((*byteSize)(&s.options.Storage.Reserve), "disk-reserve", "take no records while less than this `size` is free (default a twentieth of the disk, from 128MiB to 1GiB)")
	flags.BoolVar(&s.json, "json", false, "print one JSON document")
	s.remote.addFlags(flags)

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Collect and deliver", s.run(), s.serve(), s.replay())
	group("Write a pipeline", s.initialize(), s.validate(), s.check(), s.eval(), s.preview(), s.test(), s.lineage(), s.functions(), s.plugins())
	group("Change what runs", s.plan(), s.deploy(), s.rollback(), s.revisions(), s.source(), s.replays())
	group("Look things up", s.status(), s.health(), s.errors(), s.history())
	group("Care for the store", s.backup(), s.restore(), s.verify(), s.compact(), s.forget())
	group("Control access", s.token(), s.audit())
	root.AddCommand(s.version())
	return root
}

func (s *session) resolveFolders() (err error) {
	o := &s.options
	if o.Data == "" {
		o.Data = filepath.Join(o.Dir, ".reprise")
	}
	folders := []*string{&o.Dir, &o.Data}
	for i := range o.Plugins {
		folders = append(folders, &o.Plugins[i])
	}
	for _, folder := range folders {
		if *folder, err = filepath.Abs(*folder); err != nil {
			break
		}
	}
	return err
}

// An action is what a command does with the service.
type action func(ctx context.Context, api pb.RepriseServiceClient, args []string) error

func (s *session) command(use, short string, args cobra.PositionalArgs, do action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		api, disconnect, err := s.connect(command.Context())
		if err != nil {
			return err
		}
		err = do(command.Context(), api, args)
		if closing := disconnect(); closing != nil {
			_ = s.explain(err) // the failure to close decides the exit status
			return closing
		}
		return err
	}}
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("the argument %q is one too many", args[len(names)])
		}
		return nil
	}
}

// explain prints an error, and returns the exit status that it calls for.
func (s *session) explain(err error) exit {
	if code, is := errors.AsType[exit](err); is || err == nil {
		return code
	}
	failure := status.Convert(err)
	switch details := failure.Details(); {
	case len(details) > 0:
		fmt.Fprintln(os.Stderr, failure.Message())
	case failure.Code() == codes.Unavailable && s.viaDaemon:
		fmt.Fprintln(os.Stderr, "Error: the daemon cannot be reached, or is stopping:", printableLines(failure.Message()))
	case failure.Code() == codes.Canceled:
		fmt.Fprintln(os.Stderr, "Interrupted. What was stored or committed stays.")
	default:
		fmt.Fprintln(os.Stderr, "Error:", printableLines(failure.Message()))
	}
	if code := failure.Code(); code == codes.InvalidArgument || code == codes.NotFound || code == codes.AlreadyExists {
		return exitUsage
	}
	return exitFailed
}

func (s *session) version() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: takes(), Run: func(*cobra.Command, []string) {
		if s.json {
			fmt.Printf("{\"version\": %q}\n", service.Version())
		} else {
			fmt.Println("reprise", service.Version())
		}
	}}
}
