package service

import (
	"context"
	"os/user"

	"github.com/reprise-data/reprise/daemon/internal/access"
	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// callerName returns who is calling, for the record.
func callerName(ctx context.Context) string { return access.From(ctx).Name }

// Owner is the user who runs this process, and so may do anything to its data folder.
func Owner() *access.Caller {
	owner := &access.Caller{Name: "local", Role: access.Admin}
	if u, err := user.Current(); err == nil {
		owner.Name += ":" + u.Username
	}
	return owner
}

// permit returns the check that a pipeline must pass before the caller may have it
// compiled, or nil if any may be.
func permit(ctx context.Context) func(running *store.Revision, p *config.Pipeline) error {
	caller := access.From(ctx)
	if caller.Role == access.Admin {
		return nil
	}
	return caller.MayChange
}

// permitPython fails if the caller may not have Python run.
func permitPython(ctx context.Context) error {
	return access.From(ctx).Needs(access.Admin, "running Python")
}

// permitFiles is permit for a call that has no other use for the running revision.
func (s *Service) permitFiles(ctx context.Context, p *config.Pipeline) error {
	permit := permit(ctx)
	if permit == nil {
		return nil
	}
	running, err := s.engine.Running()
	if err != nil {
		return err
	}
	return permit(running, p)
}

// permitDraft fails if a request has a draft that the caller may not send.
func permitDraft(ctx context.Context, request any) error {
	r, takesDraft := request.(interface{ GetDraft() *pb.Draft })
	if !takesDraft || len(r.GetDraft().GetFiles())+len(r.GetDraft().GetEdits()) == 0 {
		return nil
	}
	caller := access.From(ctx)
	if err := caller.Needs(access.Editor, "a draft"); err != nil {
		return err
	}
	return caller.MayDraft(r.GetDraft().Files)
}

// masked returns files as the caller may see them: an admin with the settings that their
// plugins do not declare secret, and anyone else with none.
func (s *Service) masked(ctx context.Context, files config.Files) config.Files {
	if access.From(ctx).Role != access.Admin {
		return files.Masked()
	}
	var readable []config.Range
	show := func(plugin *config.Plugin, role func(*host.Description) *host.Role) {
		if plugin == nil {
			return
		}
		// If the plugin is gone, nothing says which of its settings are harmless.
		if described, err := s.engine.Compiler.Host.Describe(ctx, plugin.Pinned()); err == nil && role(described) != nil {
			for _, setting := range role(described).Settings {
				if !setting.Secret {
					readable = append(readable, plugin.ValueRange(setting.Name))
				}
			}
		}
	}
	p, _ := config.Parse(files)
	for _, source := range p.Sources {
		show(source.Plugin, func(d *host.Description) *host.Role { return d.Source })
	}
	for _, destination := range p.Destinations {
		show(destination.Plugin, func(d *host.Description) *host.Role { return d.Destination })
	}
	return files.Masked(readable...)
}
