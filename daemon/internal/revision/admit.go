package revision

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/ingest"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
)

// Next returns the revision that a compiled pipeline makes after the running one, which
// may be nil. That is the running one itself if nothing has changed.
func (c *Compiled) Next(running *store.Revision, by string) *store.Revision {
	next := &store.Revision{Number: 1, Files: c.Pipeline.Files, Tables: c.Tables, DeployedBy: by, DeployedAt: time.Now().UTC()}
	before := store.Revision{}
	if running != nil {
		before = *running
	}
	next.Changed = slices.Sorted(maps.Keys(Between(before.Files, next.Files)))
	if running != nil && next.Changed == nil && maps.EqualFunc(before.Tables, next.Tables, sameTable) {
		return running
	}
	next.Number = before.Number + 1
	return next
}

func sameTable(a, b mapping.Table) bool {
	return a.Mode == b.Mode && reflect.DeepEqual(a.Columns, b.Columns)
}

// Admit refuses a pipeline that would mix up stored records, or strand rows in a table
// that is not among those to rebuild.
func (c *Compiled) Admit(ctx context.Context, s *store.Snapshot, rebuild []string) error {
	var d config.Diagnostics
	for _, source := range c.Pipeline.Sources {
		changes, err := ingest.CheckRules(ctx, s, c.Graph, source)
		if err != nil {
			return err
		}
		d = append(d, changes...)
	}
	for _, o := range c.Outputs {
		table, err := s.BoundTable(deliver.TableName(o))
		if err != nil {
			return err
		}
		if table == nil || len(table.Feeds) == 0 || slices.Contains(rebuild, o.Name) {
			continue
		}
		if table.Mode != o.Mode {
			d.Errorf(o.ModeRange, "The mode cannot change", "%s", deliver.ModeChange(o, table))
		}
		for _, reason := range deliver.Stranded(o, table) {
			d.Errorf(o.From.Range, "Rows would be stranded", "%s", reason)
		}
	}
	return Refuse(c.Pipeline.Files, d)
}

// Widen opens the tables whose columns differ from the running revision's, since only a
// destination can say whether that loses data. One that is down will say so later.
func (c *Compiled) Widen(ctx context.Context, s *store.Snapshot, running *store.Revision, rebuild []string, destination func(*config.Destination) (*host.Destination, error)) error {
	var d config.Diagnostics
	for _, o := range c.Outputs {
		before, existed := running.Tables[o.Name]
		// A table outlives its output, which may come back or take another name.
		table, err := s.BoundTable(deliver.TableName(o))
		if err != nil {
			return err
		}
		if !existed && table == nil || sameTable(before, c.Tables[o.Name]) || slices.Contains(rebuild, o.Name) {
			continue
		}
		plugin, err := destination(o.Destination)
		if err != nil {
			return err
		}
		_, _, err = plugin.Open(ctx, deliver.Table(o))
		if _, passing := errors.AsType[*sdk.RetryableError](err); err != nil && !passing {
			d.Errorf(o.Range, "The table cannot change", "%s", expr.Sentence(deliver.Named(o, err)))
		}
	}
	return Refuse(c.Pipeline.Files, d)
}
