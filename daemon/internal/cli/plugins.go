package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
	"github.com/reprise-data/reprise/sdk/scaffold"
)

func (s *session) check() *cobra.Command {
	return s.command("check", "Ask each plugin whether it can connect and has the rights it needs", takes(),
		func(ctx context.Context, api pb.RepriseServiceClient, _ []string) (end error) {
			r, err := api.Check(ctx, new(pb.CheckRequest))
			if err != nil {
				return err
			}
			t := newTable("KIND", "NAME", "PLUGIN", "RESULT")
			for _, result := range r.Results {
				outcome := "ok"
				if result.Error != "" {
					outcome, end = "failed", exitFailed
				}
				t.add(result.Kind, result.Name, result.Plugin, outcome)
			}
			if err := s.show(r, t.print); err != nil {
				return err
			}
			for _, result := range r.Results {
				for _, warning := range result.Warnings {
					tell("Warning: %s %s: %s", result.Kind, result.Name, warning)
				}
				if result.Error != "" {
					tell("Error: %s %s: %s", result.Kind, result.Name, result.Error)
				}
			}
			return end
		})
}

func (s *session) plugins() *cobra.Command {
	command := s.command("plugins [NAME]", "List the installed plugins with their settings, or explain one", cobra.MaximumNArgs(1),
		func(ctx context.Context, api pb.RepriseServiceClient, args []string) error {
			r, err := api.ListPlugins(ctx, new(pb.ListPluginsRequest))
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return s.show(r, func() { printPlugins(r.Plugins) })
			}
			var names []string
			for _, p := range r.Plugins {
				names = append(names, p.Name)
			}
			i := slices.Index(names, args[0])
			if i < 0 {
				return usage("%v", engine.Unknown("plugin", args[0], names))
			}
			return s.show(r.Plugins[i], func() { printPlugin(r.Plugins[i]) })
		})
	command.AddCommand(s.newPlugin())
	return command
}

func roles(p *pb.Plugin, visit func(name string, role *pb.PluginRole)) {
	if p.Source != nil {
		visit("source", p.Source)
	}
	if p.Destination != nil {
		visit("destination", p.Destination)
	}
}

func printPlugins(plugins []*pb.Plugin) {
	for _, p := range plugins {
		fmt.Println(printableLines(p.Name + ": " + p.Description + p.Error))
		roles(p, func(name string, role *pb.PluginRole) {
			var settings []string
			for _, setting := range role.Settings {
				settings = append(settings, setting.Name)
			}
			fmt.Printf("  as a %s: %s\n", name, printable(strings.Join(settings, ", ")))
		})
	}
	tell("`reprise plugins NAME` explains a plugin's settings.")
}

func printPlugin(p *pb.Plugin) {
	fmt.Println(printableLines(p.Name + ": " + p.Description + p.Error))
	if p.Checksum != "" {
		fmt.Printf("  binary    %s\n  checksum  %s\n", printable(p.Path), p.Checksum)
	}
	roles(p, func(name string, role *pb.PluginRole) {
		fmt.Printf("\nAs a %s:\n", name)
		for _, s := range role.Settings {
			facts := []string{s.Type}
			if len(s.OneOf) > 0 {
				facts[0] = strings.Join(s.OneOf, " | ")
			}
			if s.Required {
				facts = append(facts, "required")
			}
			if s.Secret {
				facts = append(facts, "secret")
			}
			if s.Default != "" {
				facts = append(facts, "default "+s.Default)
			}
			fmt.Println(printableLines(fmt.Sprintf("  %s (%s)\n      %s", s.Name, strings.Join(facts, ", "), s.Description)))
		}
	})
}

// newPlugin needs no service: it writes Go code on this machine.
func (s *session) newPlugin() *cobra.Command {
	var destination bool
	command := &cobra.Command{
		Use: "new NAME", Short: "Write a Go module with a working plugin, in the folder reprise-plugin-NAME", Args: takes("NAME"),
		RunE: func(_ *cobra.Command, args []string) error {
			kind, dir := scaffold.Source, "reprise-plugin-"+args[0]
			if destination {
				kind = scaffold.Destination
			}
			files, err := scaffold.Write(dir, args[0], kind)
			if err != nil {
				return usage("%v", err)
			}
			written := new(structpb.ListValue)
			for _, file := range files {
				written.Values = append(written.Values, structpb.NewStringValue(file))
			}
			reply := &structpb.Struct{Fields: map[string]*structpb.Value{"files": structpb.NewListValue(written)}}
			if err := s.show(reply, func() { fmt.Println(strings.Join(files, "\n")) }); err != nil {
				return err
			}
			tell("To build this %s:\n  cd %s\n  go mod tidy\n  go test\n  go build\nIts README.md has a pipeline that uses it.", kind, dir)
			return nil
		},
	}
	command.Flags().BoolVar(&destination, "destination", false, "write a destination instead of a source")
	return command
}
