// Package revision turns a pipeline's files into a revision that can run, and decides
// whether it may follow the one that is running.
package revision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

// Invalid is the error of files that cannot be used. It holds warnings too.
type Invalid struct{ Diagnostics []config.Explained }

func (e *Invalid) Error() string {
	var texts []string
	for _, d := range e.Diagnostics {
		texts = append(texts, d.Text)
	}
	return strings.Join(texts, "\n\n")
}

// Refuse returns an *Invalid if there are errors among the diagnostics, and else nil.
func Refuse(files config.Files, d config.Diagnostics) error {
	if !d.HasErrors() {
		return nil
	}
	return &Invalid{files.Explain(d)}
}

// Depth says how much Compile finds out from outside the files.
type Depth int

// Each depth includes those before it.
const (
	// Mappings checks expressions and types. It starts no plugin and reads no setting.
	Mappings Depth = iota
	// Destinations has their plugins check their settings and say what they can do.
	Destinations
	// Plugins does the same for sources. It still contacts nothing.
	Plugins
	// Tables reads the columns of outputs that have no schema from their tables.
	Tables
)

// A Compiler compiles the pipelines of one config folder.
type Compiler struct {
	Dir    string
	Host   *host.Host
	Python *python.Pool
}

// Compiled is a pipeline with all that was found out about it.
type Compiled struct {
	*mapping.Graph
	Tables      map[string]mapping.Table
	Diagnostics config.Diagnostics
}

// Err returns an *Invalid if the pipeline has errors.
func (c *Compiled) Err() error { return Refuse(c.Pipeline.Files, c.Diagnostics) }

// Compile checks a pipeline, whose parse gave the diagnostics. What it does not find
// out at this depth it takes from the running revision, which may be nil.
func (c *Compiler) Compile(ctx context.Context, p *config.Pipeline, d config.Diagnostics, running *store.Revision, depth Depth) *Compiled {
	out := &Compiled{Tables: map[string]mapping.Table{}, Diagnostics: slices.Clone(d)}
	c.startPlugins(ctx, p, depth)
	roles := map[*config.Destination]*host.Role{}
	for _, destination := range p.Destinations {
		if depth >= Destinations {
			roles[destination] = c.checkPlugin(ctx, destination.Plugin, false, &out.Diagnostics)
		}
	}
	for _, source := range p.Sources {
		if depth >= Plugins {
			c.checkPlugin(ctx, source.Plugin, true, &out.Diagnostics)
		}
		if depth >= Plugins && source.Webhook != nil {
			_, faults := source.Webhook.Secrets(c.Dir)
			out.Diagnostics = append(out.Diagnostics, faults...)
		}
	}
	for _, alert := range p.Alerts {
		if depth >= Plugins {
			_, faults := alert.Receiver(c.Dir)
			out.Diagnostics = append(out.Diagnostics, faults...)
		}
	}
	for _, o := range p.Outputs {
		var table mapping.Table
		if running != nil {
			table = running.Tables[o.Name]
		}
		role := roles[o.Destination]
		switch {
		case o.Schema != nil:
			table.Columns = o.Schema.Columns
		case role != nil && !role.Inspects:
			out.Diagnostics.Errorf(o.Range, "Missing schema", "The plugin %s cannot read a table's columns. Add schema = schema.NAME.", o.Destination.Plugin.Name)
		case role != nil && depth >= Tables:
			table.Columns = c.inspect(ctx, o, table.Columns, &out.Diagnostics)
		}
		if role != nil {
			table.Mode = checkTable(o, table.Columns, role.Abilities, &out.Diagnostics)
		} else if o.Mode != "" {
			table.Mode = o.Mode
		}
		out.Tables[o.Name] = table
	}
	graph, d := mapping.Check(p, out.Tables, c.Python)
	out.Graph, out.Diagnostics = graph, append(out.Diagnostics, d...)
	return out
}

// startPlugins has them start side by side. What goes wrong is said when each is checked.
func (c *Compiler) startPlugins(ctx context.Context, p *config.Pipeline, depth Depth) {
	var starting sync.WaitGroup
	started := map[string]bool{}
	start := func(plugin *config.Plugin, from Depth) {
		if plugin != nil && depth >= from && !started[plugin.Pinned()] {
			started[plugin.Pinned()] = true
			starting.Go(func() { _, _ = c.Host.Describe(ctx, plugin.Pinned()) })
		}
	}
	for _, destination := range p.Destinations {
		start(destination.Plugin, Destinations)
	}
	for _, source := range p.Sources {
		start(source.Plugin, Plugins)
	}
	starting.Wait()
}

// Load compiles a revision that has been deployed.
func (c *Compiler) Load(ctx context.Context, r *store.Revision) *Compiled {
	p, d := config.Parse(r.Files)
	return c.Compile(ctx, p, d, r, Mappings)
}

// Settings evaluates a plugin's settings. Its error is an *Invalid.
func (c *Compiler) Settings(files config.Files, plugin *config.Plugin) ([]byte, error) {
	settings, d := plugin.Settings(c.Dir)
	return settings, Refuse(files, d)
}

// checkPlugin returns nil unless the plugin is there and its settings are good.
func (c *Compiler) checkPlugin(ctx context.Context, plugin *config.Plugin, asSource bool, d *config.Diagnostics) *host.Role {
	if plugin == nil {
		return nil
	}
	settings, faults := plugin.Settings(c.Dir)
	*d = append(*d, faults...)
	description, err := c.Host.Describe(ctx, plugin.Pinned())
	if errors.Is(err, host.ErrChecksum) {
		d.Errorf(plugin.ChecksumRange, "Wrong checksum", "%s", expr.Sentence(err))
		return nil
	}
	if err != nil {
		d.Errorf(plugin.Range, "Plugin not available", "%s", expr.Sentence(err))
		return nil
	}
	role, kind, validate := description.Destination, "destination", c.Host.ValidateDestination
	if asSource {
		role, kind, validate = description.Source, "source", c.Host.ValidateSource
	}
	if role == nil {
		d.Errorf(plugin.Range, "Not a "+kind, "The plugin %s cannot be a %s. `reprise plugins` says what each can be.", plugin.Name, kind)
		return nil
	}
	for _, setting := range role.Settings {
		if setting.Secret {
			*d = append(*d, plugin.CheckSecret(setting.Name)...)
		}
	}
	if settings == nil {
		return nil
	}
	bad, err := validate(ctx, plugin.Pinned(), settings)
	if err != nil {
		d.Errorf(plugin.Range, "Plugin failed", "%s", expr.Sentence(err))
	}
	for _, setting := range bad {
		d.Errorf(plugin.SettingRange(setting.Setting), "Bad setting", "%s", expr.Sentence(&setting))
	}
	if err != nil || len(bad) > 0 {
		return nil
	}
	return role
}

// inspect reads a table's columns. If the table is gone, those of the running revision
// let it be made again.
func (c *Compiler) inspect(ctx context.Context, o *config.Output, known []column.Column, d *config.Diagnostics) []column.Column {
	settings, _ := o.Destination.Plugin.Settings(c.Dir) // they have been checked
	destination := c.Host.Destination(o.Destination.Plugin.Pinned(), settings)
	defer destination.Close()
	columns, err := destination.Columns(ctx, o.Table)
	switch {
	case err == nil:
		return columns
	case known == nil:
		d.Errorf(o.Range, "No columns", "This output has no schema, and its table's columns cannot be read: %v. Create the table, or add schema = schema.NAME.", err)
	default:
		d.Warnf(o.Range, "Columns not read", "The table's columns cannot be read (%v), so those of the running revision are kept.", err)
	}
	return known
}

// checkTable checks an output against what its destination can do, and returns its mode.
func checkTable(o *config.Output, columns []column.Column, can sdk.Abilities, d *config.Diagnostics) column.Mode {
	plugin, mode := o.Destination.Plugin.Name, o.Mode
	switch {
	case mode == "" && can.Deletes:
		mode = column.Merge
	case mode == "":
		mode = column.Append
	case mode != column.Append && !can.Deletes:
		d.Errorf(o.ModeRange, "Mode not available", "The plugin %s cannot delete rows, so its only mode is append. Remove this line.", plugin)
	}
	if can.MaxNameBytes > 0 && len(o.Table) > can.MaxNameBytes {
		d.Errorf(o.Range, "Name too long", "The plugin %s takes names of up to %d bytes. Give the output a shorter table.", plugin, can.MaxNameBytes)
	}
	var check func(t column.Type, at func(name string) config.Range)
	check = func(t column.Type, at func(string) config.Range) {
		if t.Element != nil {
			check(*t.Element, at)
		}
		folded := map[string]string{}
		for _, c := range t.Fields {
			if other, taken := folded[strings.ToLower(c.Name)]; taken && can.FoldsCase {
				d.Errorf(at(c.Name), "Names fold together", "In %s, %s and %s would be one name. Rename one.", plugin, other, c.Name)
			}
			if can.MaxNameBytes > 0 && len(c.Name) > can.MaxNameBytes {
				d.Errorf(at(c.Name), "Name too long", "The plugin %s would cut %s short at %d bytes. Rename it.", plugin, c.Name, can.MaxNameBytes)
			}
			folded[strings.ToLower(c.Name)] = c.Name
			check(c.Type, func(string) config.Range { return at(c.Name) })
		}
	}
	if o.Schema != nil {
		check(column.Type{Fields: columns}, func(name string) config.Range { return o.Schema.ColumnRanges[name] })
	}
	return mode
}

// Locate adds the file and line to an error with which a plugin blames a setting.
func Locate(files config.Files, plugin *config.Plugin, err error) error {
	setting, blamed := errors.AsType[*sdk.SettingError](err)
	if !blamed {
		return err
	}
	at := files.Explain(config.Diagnostics{{Range: plugin.SettingRange(setting.Setting)}})[0]
	return fmt.Errorf("%s line %d: %w", at.File, at.Line, err)
}
