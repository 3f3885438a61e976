// Package engine runs a pipeline: it owns the store, the plugins and the deployed
// revision, and drives sources and outputs, once or for as long as the daemon serves.
package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// Options say where an engine's files are.
type Options struct {
	Dir     string // the config folder
	Data    string // the store
	Storage store.Options
	Plugins []string // folders to search before that of the running program
	// Reached, if set, is told each step of each commit, so that a test can crash there.
	Reached func(deliver.Step)
}

// An Engine is safe for concurrent use. It opens the store when that is first needed.
type Engine struct {
	Options
	Compiler revision.Compiler
	Observer Observer // may be replaced before any work starts

	opening sync.Mutex
	store   *store.Store
	links   *link.Index

	deploying sync.Mutex
	// switching is held for reading while a deployment is used for work that a deploy
	// waits for, and for writing while one deployment takes the place of another.
	switching sync.RWMutex
	current   *Deployment
	serving   atomic.Bool
	draining  atomic.Bool

	caring   sync.Mutex // over forgetting, and other work that writes blocks anew
	replays  sync.Mutex // over reading, changing and saving one
	lastRuns sync.Map   // *store.Run by source, also those not worth saving
	changes  signal
}

// New returns an engine. It starts nothing.
func New(o Options) *Engine {
	plugins := host.New(host.Options{Dir: o.Dir, Folders: o.Plugins})
	return &Engine{Options: o, Observer: nobody, Compiler: revision.Compiler{Dir: o.Dir, Host: plugins, Python: python.NewPool()}}
}

// Store returns the store, which it creates if there is none.
func (e *Engine) Store() (*store.Store, error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.store == nil {
		s, err := store.Open(e.Data, e.Storage)
		if err != nil {
			return nil, err
		}
		e.store, e.links = s, &link.Index{Store: s}
	}
	return e.store, nil
}

// Deployment returns the running revision. It changes nothing, and creates no store.
func (e *Engine) Deployment(ctx context.Context) (*Deployment, error) {
	e.switching.RLock()
	d := e.current
	if e.switching.RUnlock(); d != nil {
		return d, nil
	}
	e.switching.Lock()
	defer e.switching.Unlock()
	if e.current == nil {
		running, err := e.Running()
		if err != nil {
			return nil, err
		}
		if running == nil {
			return nil, ErrNothingDeployed
		}
		compiled := e.Compiler.Load(ctx, running)
		if err := compiled.Err(); err != nil {
			return nil, err
		}
		e.current = e.newDeployment(running, compiled.Graph)
	}
	return e.current, nil
}

// Running returns the running revision as it is stored, or nil. It creates no store.
func (e *Engine) Running() (*store.Revision, error) {
	if !store.Exists(e.Data) {
		return nil, nil
	}
	s, err := e.Store()
	if err != nil {
		return nil, err
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	return snapshot.Deployed()
}

// Serving reports whether the engine keeps sources and outputs going by itself.
func (e *Engine) Serving() bool { return e.serving.Load() }

// Serve deploys the files, and from then on runs sources on their schedules and
// delivers what they collect.
func (e *Engine) Serve(ctx context.Context, by string) (*Deployed, error) {
	e.serving.Store(true)
	return e.Deploy(ctx, Deploy{By: by})
}

// Drain stops collecting, and delivers what is pending until it is done or ctx ends.
func (e *Engine) Drain(ctx context.Context) {
	e.draining.Store(true)
	e.switching.RLock()
	d := e.current
	if e.switching.RUnlock(); d == nil {
		return
	}
	d.stopSources()
	var waits sync.WaitGroup
	for _, o := range d.outputs {
		waits.Go(func() { _ = o.catchUp(ctx, 0) }) // the rest is delivered after the next start
	}
	waits.Wait()
}

// Close stops all work and every plugin.
func (e *Engine) Close() (err error) {
	e.switching.Lock()
	defer e.switching.Unlock()
	if e.current != nil {
		e.current.stop()
	}
	var closing sync.WaitGroup
	closing.Go(e.Compiler.Host.Close)
	closing.Go(e.Compiler.Python.Close)
	if e.store != nil {
		err = e.store.Close()
	}
	closing.Wait()
	return err
}
