package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// A Deployment is a revision at work, until a deploy replaces it.
type Deployment struct {
	Revision *store.Revision
	Graph    *mapping.Graph
	Store    *store.Store

	engine  *Engine
	sources map[string]*source
	outputs map[string]*output

	ctx, sourcesCtx  context.Context
	end, stopSources context.CancelFunc
	mutex            sync.Mutex // over starting work, and over destinations
	work             sync.WaitGroup
	destinations     map[*config.Destination]*host.Destination
	readSlots        chan struct{}
	turnSlots        map[*config.Destination]chan struct{}
}

const (
	// maxReads bounds the memory, and the processes, of sources that are read at once.
	maxReads = 4
	// maxTurns bounds the memory, and the connections, of one destination's outputs.
	maxTurns = 8
)

func (e *Engine) newDeployment(r *store.Revision, g *mapping.Graph) *Deployment {
	d := &Deployment{
		Revision: r, Graph: g, Store: e.store, engine: e, sources: map[string]*source{}, outputs: map[string]*output{},
		destinations: map[*config.Destination]*host.Destination{}, readSlots: make(chan struct{}, maxReads),
		turnSlots: map[*config.Destination]chan struct{}{},
	}
	d.ctx, d.end = context.WithCancel(context.Background())
	d.sourcesCtx, d.stopSources = context.WithCancel(d.ctx)
	for _, o := range g.Outputs {
		d.outputs[o.Name], d.turnSlots[o.Destination] = d.newOutput(o), make(chan struct{}, maxTurns)
	}
	for _, s := range g.Pipeline.Sources {
		d.sources[s.Name] = d.newSource(s)
	}
	return d
}

// spawn starts work that stop waits for. It reports false if the deployment has stopped.
func (d *Deployment) spawn(work func()) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.ctx.Err() == nil {
		d.work.Go(work)
	}
	return d.ctx.Err() == nil
}

func (d *Deployment) stop() {
	d.mutex.Lock()
	d.end()
	d.mutex.Unlock()
	d.work.Wait()
	for _, destination := range d.destinations {
		destination.Close()
	}
}

// start sets a deployment going by itself, if the engine serves.
func (d *Deployment) start() {
	if !d.engine.Serving() {
		return
	}
	for _, o := range d.outputs {
		o.ask(false)
	}
	for _, s := range d.sources {
		d.spawn(s.follow)
	}
	d.spawn(d.keepHouse)
}

// destination returns the one process that serves all of a destination's tables.
func (d *Deployment) destination(def *config.Destination) (*host.Destination, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.ctx.Err() != nil { // opening a table now would fence out the next deployment's writer
		return nil, errReplaced
	}
	if d.destinations[def] == nil {
		settings, err := d.engine.Compiler.Settings(d.Revision.Files, def.Plugin)
		if err != nil {
			return nil, err
		}
		d.destinations[def] = d.engine.Compiler.Host.Destination(def.Plugin.Pinned(), settings)
	}
	return d.destinations[def], nil
}

// Source returns the definition of a source, or an error that says which there are.
func (d *Deployment) Source(name string) (*config.Source, error) {
	if s := d.sources[name]; s != nil {
		return s.Source, nil
	}
	return nil, Unknown("source", name, slices.Sorted(maps.Keys(d.sources)))
}

// FindOutput returns an output of a graph, or an error that says which there are.
func FindOutput(g *mapping.Graph, name string) (*mapping.Output, error) {
	if o := g.Output(name); o != nil {
		return o, nil
	}
	var names []string
	for _, o := range g.Outputs {
		names = append(names, o.Name)
	}
	return nil, Unknown("output", name, names)
}
