package service

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Check implements the API.
func (s *Service) Check(ctx context.Context, _ *pb.CheckRequest) (*pb.CheckResponse, error) {
	compiled, err := s.valid(ctx, nil, revision.Plugins, false)
	if err != nil {
		return nil, err
	}
	response, p, plugins := new(pb.CheckResponse), compiled.Pipeline, s.engine.Compiler.Host
	var checks errgroup.Group
	checks.SetLimit(8)
	check := func(kind, name string, plugin *config.Plugin, ask func(settings []byte) ([]string, error)) {
		result := &pb.CheckResult{Kind: kind, Name: name, Plugin: plugin.Name}
		response.Results = append(response.Results, result)
		checks.Go(func() error {
			settings, err := s.engine.Compiler.Settings(p.Files, plugin)
			if err != nil {
				return err
			}
			warnings, err := ask(settings)
			result.Warnings, result.Error = texts(warnings), errorText(revision.Locate(p.Files, plugin, err))
			return nil
		})
	}
	for _, source := range p.Sources {
		if source.Plugin != nil {
			check("source", source.Name, source.Plugin, func(settings []byte) ([]string, error) {
				return s.engine.CheckSource(ctx, source, settings)
			})
		}
	}
	for _, d := range p.Destinations {
		check("destination", d.Name, d.Plugin, func(settings []byte) ([]string, error) {
			destination := plugins.Destination(d.Plugin.Pinned(), settings)
			defer destination.Close()
			return destination.Check(ctx)
		})
	}
	return response, checks.Wait()
}

// ListPlugins implements the API.
func (s *Service) ListPlugins(ctx context.Context, _ *pb.ListPluginsRequest) (*pb.ListPluginsResponse, error) {
	response, plugins := new(pb.ListPluginsResponse), s.engine.Compiler.Host
	var asking sync.WaitGroup
	for _, name := range plugins.Installed() {
		plugin := &pb.Plugin{Name: text(name)}
		response.Plugins = append(response.Plugins, plugin)
		asking.Go(func() {
			described, err := plugins.Describe(ctx, name)
			if err == nil {
				plugin.Path = text(described.Path)
				plugin.Checksum, err = described.Checksum()
			}
			if plugin.Error = errorText(err); err == nil {
				plugin.Description, plugin.Source, plugin.Destination = described.Description, pluginRole(described.Source), pluginRole(described.Destination)
			}
		})
	}
	asking.Wait()
	return response, nil
}

func pluginRole(role *host.Role) *pb.PluginRole {
	if role == nil {
		return nil
	}
	out := new(pb.PluginRole)
	for _, s := range role.Settings {
		out.Settings = append(out.Settings, &pb.PluginSetting{
			Name: s.Name, Type: s.Type, Description: s.Doc, Default: s.Default, OneOf: s.OneOf, Required: s.Required, Secret: s.Secret,
		})
	}
	return out
}
