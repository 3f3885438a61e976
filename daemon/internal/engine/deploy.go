package engine

import (
	"context"
	"errors"
	"log/slog"
	"maps"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// Deploy asks for the files of the config folder to become the running revision.
type Deploy struct {
	Draft   revision.Draft // written to the folder if all is well
	Base    string         // if set, the hash that the folder must have
	Rebuild []string
	By      string
	// Permit, if set, may refuse the pipeline before anything in it is run.
	Permit func(running *store.Revision, p *config.Pipeline) error
	// NoSources leaves the sources' settings unchecked if the files have not changed.
	NoSources bool
}

// Deployed is the outcome of a deploy.
type Deployed struct {
	*Deployment
	Changed  bool
	Warnings []config.Explained
}

// Deploy validates the files and switches to them. After an error, the revision that
// was running still is.
func (e *Engine) Deploy(ctx context.Context, request Deploy) (*Deployed, error) {
	e.deploying.Lock()
	defer e.deploying.Unlock()
	compiled, running, err := e.compile(ctx, request)
	if err != nil {
		return nil, err
	}
	if _, err := e.Store(); err != nil {
		return nil, err
	}
	next := compiled.Next(running, request.By)
	deployed := &Deployed{Changed: next != running, Warnings: compiled.Pipeline.Files.Explain(compiled.Diagnostics)}
	changes := deployed.Changed || len(request.Rebuild) > 0
	if changes {
		// Most refusals come here, without disturbing what runs.
		err = e.admit(ctx, compiled, request.Rebuild)
	} else {
		err = e.write(request, running.Files)
	}
	if err != nil {
		return nil, err
	}

	e.switching.Lock()
	defer e.switching.Unlock()
	old := e.current
	if old != nil && !changes {
		deployed.Deployment = old
		return deployed, nil
	}
	if old != nil {
		old.stop()
	}
	e.current = e.newDeployment(next, compiled.Graph)
	if changes {
		err = e.current.install(ctx, compiled, running, request, old != nil)
	}
	if err != nil {
		if e.current.stop(); old == nil {
			e.current = nil
			return nil, err
		}
		e.current = e.newDeployment(old.Revision, old.Graph)
	}
	e.current.start()
	e.changes.raise()
	deployed.Deployment = e.current
	return deployed, err
}

func (e *Engine) compile(ctx context.Context, request Deploy) (*revision.Compiled, *store.Revision, error) {
	if err := revision.Unchanged(e.Dir, request.Base); err != nil {
		return nil, nil, err
	}
	files, err := revision.Read(e.Dir, request.Draft)
	if err != nil {
		return nil, nil, err
	}
	p, d := config.Parse(files)
	if len(p.Destinations) > 0 && p.Destinations[0].Plugin != nil && request.Permit == nil {
		// Its process starts while the store opens. Compile reports any error.
		go func() { _, _ = e.Compiler.Host.Describe(ctx, p.Destinations[0].Plugin.Pinned()) }()
	}
	running, err := e.Running()
	if err == nil && request.Permit != nil {
		err = request.Permit(running, p)
	}
	if err != nil {
		return nil, nil, err
	}
	depth := revision.Tables
	if request.NoSources && running != nil && maps.Equal(running.Files, files) {
		depth = revision.Destinations
	}
	compiled := e.Compiler.Compile(ctx, p, d, running, depth)
	if err = ctx.Err(); err == nil {
		err = compiled.Err()
	}
	for _, name := range request.Rebuild {
		if err == nil {
			_, err = FindOutput(compiled.Graph, name)
		}
	}
	return compiled, running, err
}

// write writes a request's draft, unless the files have changed while it was checked.
func (e *Engine) write(request Deploy, running config.Files) error {
	if err := revision.Unchanged(e.Dir, request.Base); err != nil {
		return err
	}
	return revision.Write(e.Dir, request.Draft, running)
}

func (e *Engine) admit(ctx context.Context, compiled *revision.Compiled, rebuild []string) error {
	snapshot := e.store.Snapshot()
	defer snapshot.Close()
	return compiled.Admit(ctx, snapshot, rebuild)
}

// install makes the deployment's revision the stored one. Nothing else is running.
func (d *Deployment) install(ctx context.Context, compiled *revision.Compiled, running *store.Revision, request Deploy, again bool) error {
	e := d.engine
	if again { // records may have come since the first look
		if err := e.admit(ctx, compiled, request.Rebuild); err != nil {
			return err
		}
	}
	var before config.Files
	if running != nil {
		before = running.Files
		snapshot := e.store.Snapshot()
		defer snapshot.Close()
		if err := compiled.Widen(ctx, snapshot, running, request.Rebuild, d.destination); err != nil {
			return err
		}
	}
	if err := e.write(request, before); err != nil {
		return err
	}
	var rebuild []store.TableName
	for _, name := range request.Rebuild {
		rebuild = append(rebuild, deliver.TableName(d.Graph.Output(name)))
	}
	if err := e.store.Deploy(d.Revision, rebuild); err != nil {
		return err
	}
	if err := d.tidy(); err != nil {
		slog.Warn("what the new revision has no use for stays until the next deploy", "error", err)
	}
	return nil
}

// tidy drops the indexes of removed links, and ends the replays of removed outputs.
func (d *Deployment) tidy() error {
	replays, err := d.runningReplays()
	for _, r := range replays {
		err = errors.Join(err, d.settleReplay(r.ID))
	}
	return errors.Join(err, d.engine.links.Prune(d.Graph))
}
