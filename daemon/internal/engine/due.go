package engine

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk/column"
)

// StartDueReplays starts the replays after which no merge or history table holds rows
// from an older mapping. An append table would only get its rows a second time.
func (d *Deployment) StartDueReplays(by string) (replays []*store.Replay, err error) {
	err = d.visitDue(func(o *mapping.Output, source string) error {
		if o.Mode == column.Append {
			return nil
		}
		r, err := d.StartReplay(store.Selection{Source: source, AllVersions: o.Mode == column.History}, o.Name, by)
		replays = append(replays, r)
		return err
	})
	return replays, err
}

// ReplayDue names the outputs that hold rows from an older mapping.
func (d *Deployment) ReplayDue() (outputs []string, err error) {
	err = d.visitDue(func(o *mapping.Output, _ string) error {
		outputs = append(outputs, o.Name)
		return nil
	})
	return slices.Compact(outputs), err
}

func (d *Deployment) visitDue(visit func(o *mapping.Output, source string) error) error {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	for _, o := range d.Graph.Outputs {
		table, err := snapshot.BoundTable(deliver.TableName(o))
		for _, source := range replayDue(o, table) {
			if err == nil {
				err = visit(o, source)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replayDue names the sources whose rows in a table, which may be nil, come from an older mapping.
func replayDue(o *mapping.Output, table *store.Table) (sources []string) {
	for _, feed := range o.Feeds {
		if name := feed.Source.Name; table != nil && table.Feeds[name].Cursor > 0 && table.Feeds[name].Fingerprint != feed.Fingerprint {
			sources = append(sources, name)
		}
	}
	return sources
}
