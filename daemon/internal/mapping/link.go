package mapping

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// The limits of a link.
const (
	maxKeys     = 10_000 // of one record
	maxJoins    = 1000   // of one source in one output
	maxKeyBytes = 128    // a longer key is replaced by its hash
)

// A Side is one source of a link, under its key.
type Side struct {
	Link  *config.Link
	Index int // in Link.Sides
	// ID changes with the source or the key, and is the same for sides that share both.
	ID string
	// Enough, if set, lets Links stop at so many records.
	Enough int
}

// Source returns the side's source.
func (s Side) Source() *config.Source { return s.Link.Sides[s.Index].Source }

func (g *Graph) side(link *config.Link, index int) Side {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", link.Sides[index].Source.Name)
	for _, part := range link.Sides[index].Key {
		if part != nil {
			fmt.Fprintf(hash, "%q%q", part.Text, g.constantsIn(part.Text))
		}
	}
	return Side{Link: link, Index: index, ID: hex.EncodeToString(hash.Sum(nil)[:6])}
}

// A Hop leads from the records of one side of a link to those of the other.
type Hop struct{ Near, Far Side }

// A Join is a way from a feed's source to records that its rows depend on.
type Join struct {
	Hops []Hop
	// Follows says that a change at the far end is delivered: no hop is a lookup.
	Follows bool
}

// Source returns the source at the join's far end.
func (j Join) Source() *config.Source { return j.Hops[len(j.Hops)-1].Far.Source() }

// ID names the join for as long as its links stay as they are.
func (j Join) ID() (id string) {
	for _, hop := range j.Hops {
		id += hop.Near.ID + hop.Far.ID
	}
	return id
}

// A Match is the latest version of a linked record.
type Match struct {
	Version
	Order uint64 // in which the records were first collected
}

func byOrder(a, b Match) int { return cmp.Compare(a.Order, b.Order) }

// Links appends the live records of a side that have the key, in their order. They may
// lie in the arena, and it may stop once that is past what a record can afford.
type Links func(dst []Match, side Side, key []byte, arena *value.Arena) ([]Match, error)

// AllJoins lists the joins of every output.
func (g *Graph) AllJoins() (joins []Join) {
	for _, o := range g.Outputs {
		joins = append(joins, o.Joins()...)
	}
	return joins
}

// Joins lists the joins of all the output's feeds.
func (o *Output) Joins() (joins []Join) {
	for _, feed := range o.Feeds {
		joins = append(joins, feed.Joins...)
	}
	return joins
}

// Joined reports whether a source's records go into the feed's rows by a join.
func (f *Feed) Joined(source string) bool {
	return slices.ContainsFunc(f.Joins, func(j Join) bool { return j.Source().Name == source })
}

// Reads reports whether they go into its rows at all.
func (f *Feed) Reads(source string) bool { return f.Source.Name == source || f.Joined(source) }

// nearSide returns which side of an input's link a source is on, if the input joins it.
func nearSide(input *config.Input, source *config.Source) (int, bool) {
	if input.Link != nil {
		for near, side := range input.Link.Sides {
			if side.Source == source && slices.Contains(Sources(input.From), input.Link.Sides[1-near].Source) {
				return near, true
			}
		}
	}
	return 0, false
}

// joinsOf lists the joins on a source's way to a model, and those of the linked models,
// each once. It stops at one more than maxJoins.
func (g *Graph) joinsOf(from config.Upstream, source *config.Source) []Join {
	return g.joinsKnowing(map[visit][]Join{}, from, source)
}

func (g *Graph) joinsKnowing(known map[visit][]Join, from config.Upstream, source *config.Source) []Join {
	joins, found := known[visit{from.Model, source}]
	if found || from.Model == nil {
		return joins
	}
	add := func(hops []Hop, follows bool) {
		if i := slices.IndexFunc(joins, func(j Join) bool { return slices.EqualFunc(j.Hops, hops, sameHop) }); i >= 0 {
			joins[i].Follows = joins[i].Follows || follows
		} else if len(joins) <= maxJoins {
			joins = append(joins, Join{hops, follows})
		}
	}
	if input := primaryInput(from.Model, source); input != nil {
		joins = slices.Clone(g.joinsKnowing(known, input.From, source))
	}
	for _, input := range from.Model.Inputs {
		near, joined := nearSide(input, source)
		if !joined || len(joins) > maxJoins {
			continue
		}
		hop, follows := Hop{g.side(input.Link, near), g.side(input.Link, 1-near)}, input.Type == config.Linked
		add([]Hop{hop}, follows)
		for _, further := range g.joinsKnowing(known, input.From, hop.Far.Source()) {
			add(append([]Hop{hop}, further.Hops...), follows && further.Follows)
		}
	}
	known[visit{from.Model, source}] = joins
	return joins
}

func sameHop(a, b Hop) bool { return a.Near.ID == b.Near.ID && a.Far.ID == b.Far.ID }

// linked compiles a linked or lookup input.
func (c *compiler) linked(model *config.Model, input *config.Input, f *frame) *expr.Node {
	shape := func(t *expr.Type) *expr.Type {
		if input.Many {
			return expr.ListOf(t)
		}
		return t
	}
	near, joined := nearSide(input, f.source)
	if !joined { // the link is for another source of this union
		node := absent(shape(c.typeOf(input.From)))
		if input.Many {
			node.Eval = expr.Constant(value.OfList(nil)).Eval
		}
		return node
	}
	j := &joiner{compiler: c, input: input, far: c.side(input.Link, 1-near), keys: c.keys(input.Link, near, f)}
	outer := c.joined // without those of the linked model, which are about other records
	j.linked = c.linkedModel(input.From, j.far.Source(), f)
	node := &expr.Node{Eval: j.one}
	if input.Many {
		node.Eval = j.many
	}
	node = remember(node, shape(j.linked.Type), &f.turn, model.Name, input.Label)
	if c.watch != nil {
		c.joined = append(outer, node) //nolint:gocritic // it drops what was added since
	}
	return node
}

// A linkedModel is a model, or a source, compiled for linked records. All the inputs that
// join it share one, so that diamonds of models do not double the work at each level.
type linkedModel struct {
	result
	frame frame
	// The frame holds the record of this order, in this turn of the root frame.
	order, turn uint64
}

func (c *compiler) linkedModel(from config.Upstream, source *config.Source, near *frame) *linkedModel {
	at := visit{from.Model, source}
	if c.linkedModels[at] == nil {
		m := &linkedModel{frame: frame{source: source, root: cmp.Or(near.root, near)}}
		m.result, c.linkedModels[at] = c.upstream(from, &m.frame), m
	}
	return c.linkedModels[at]
}

// load keeps what has been computed, if the record is there already.
func (m *linkedModel) load(match Match) {
	if m.order != match.Order || m.turn != m.frame.root.turn {
		m.order, m.turn = match.Order, m.frame.root.turn
		m.frame.load(match.Version)
	}
}

// A joiner computes a linked or lookup input.
type joiner struct {
	*compiler
	input   *config.Input
	keys    func() ([][]byte, error)
	far     Side
	linked  *linkedModel
	matches []Match
}

func (j *joiner) many() (value.Value, error) {
	if err := j.find(0); err != nil {
		return value.Value{}, err
	}
	results := j.arena.Values(len(j.matches))[:0]
	for _, match := range j.matches {
		if v, passes, err := j.compute(match); err != nil {
			return value.Value{}, err
		} else if passes {
			results = append(results, v)
		}
	}
	return value.OfList(results), nil
}

// one stops at the second match, so that a key which all records share is found out quickly.
// It reads more at a time while the linked model's filter leaves them out.
func (j *joiner) one() (found value.Value, _ error) {
	for first, done, enough := -1, 0, 2; ; enough *= 8 {
		if err := j.find(enough); err != nil {
			return value.Value{}, err
		}
		// Each key gave its first records, so the first of them all have none missing.
		for ; done < min(enough, len(j.matches)); done++ {
			match := j.matches[done]
			switch v, passes, err := j.compute(match); {
			case err != nil:
				return value.Value{}, err
			case passes && first >= 0:
				return value.Value{}, fmt.Errorf("at least 2 records of %s match, such as %q and %q; make the link's key unique, or set many = true",
					j.far.Source().Name, j.matches[first].ID, match.ID)
			case passes:
				first, found = done, v
			}
		}
		if done < enough {
			return found, nil
		}
	}
}

// find looks up the records that have any of the keys, each once and in their order.
func (j *joiner) find(enough int) error {
	keys, err := j.keys()
	if err != nil {
		return err
	}
	j.matches, j.far.Enough = j.matches[:0], enough
	for _, key := range keys {
		if j.matches, err = j.links(j.matches, j.far, key, j.arena); err != nil {
			return &expr.Abort{Err: err}
		}
	}
	if len(keys) > 1 {
		slices.SortFunc(j.matches, byOrder)
		j.matches = slices.CompactFunc(j.matches, func(a, b Match) bool { return a.Order == b.Order })
	}
	return expr.Afford(j.arena, 0)
}

// compute maps a linked record, unless its model leaves it out.
func (j *joiner) compute(match Match) (v value.Value, passes bool, err error) {
	if j.linked.load(match); j.watch != nil {
		j.watch(j.input, j.far.Source().Name, match.Version)
	}
	if passes, err = j.linked.passes(); passes {
		v, err = j.linked.Eval()
	}
	return v, passes, cmp.Or(err, expr.Afford(j.arena, 0))
}

// A Keyer gives a version's distinct keys on one side of a link. They last until its
// next call, and it belongs to one goroutine.
type Keyer func(v Version) ([][]byte, error)

// Keyer returns a new keyer for a side.
func (g *Graph) Keyer(side Side) Keyer { return g.newCompiler(nil).keyer(side.Link, side.Index) }

func (c *compiler) keyer(link *config.Link, side int) Keyer {
	f := &frame{source: link.Sides[side].Source}
	keys := c.keys(link, side, f)
	return func(v Version) ([][]byte, error) {
		c.arena.Reset()
		f.load(v)
		return keys()
	}
}

func (c *compiler) keys(link *config.Link, side int, f *frame) func() ([][]byte, error) {
	nodes, field := c.natives(c.versionScope(f), link.Sides[side].Key...), "link "+link.Name
	var keys [][]byte
	// Parts that are lists go together element by element.
	var add func(parts []value.Value) error
	add = func(parts []value.Value) error {
		n := -1
		for _, part := range parts {
			if part.Kind() == value.List && n >= 0 && n != len(part.List()) {
				return fmt.Errorf("the parts of the key differ in length: %d and %d elements", n, len(part.List()))
			} else if part.Kind() == value.List {
				n = len(part.List())
			}
		}
		if n < 0 {
			key, err := c.key(parts)
			if key != nil {
				keys = append(keys, key)
			}
			return err
		}
		element := c.arena.Values(len(parts))
		for i := range n {
			for j, part := range parts {
				if element[j] = part; part.Kind() == value.List {
					element[j] = part.List()[i]
				}
			}
			if err := add(element); err != nil {
				return err
			}
		}
		return nil
	}
	return func() ([][]byte, error) {
		keys = keys[:0]
		parts, err := evalAll(c.arena, nodes)
		if err == nil {
			err = add(parts)
		}
		slices.SortFunc(keys, slices.Compare)
		if keys = slices.CompactFunc(keys, slices.Equal); err == nil && len(keys) > maxKeys {
			err = fmt.Errorf("the record has %d keys; the limit is %d", len(keys), maxKeys)
		}
		return keys, blame("", field, err)
	}
}

// key encodes scalar parts so that no key starts with another. It is nil if a part
// is null or empty.
func (c *compiler) key(parts []value.Value) ([]byte, error) {
	encoded, err := appendParts(append(c.arena.Scratch(), 0), parts)
	if err != nil || slices.ContainsFunc(parts, func(v value.Value) bool { return v.IsNull() || isEmptyText(v) }) {
		return nil, err
	}
	if len(encoded) > maxKeyBytes {
		sum := sha256.Sum256(encoded)
		encoded = append(append(encoded[:0], 1), sum[:]...)
	}
	return append(c.arena.Bytes(len(encoded))[:0], encoded...), nil
}

// appendParts appends each part as text, after its length, so that ("1", "23") and
// ("12", "3") differ.
func appendParts(dst []byte, parts []value.Value) ([]byte, error) {
	for _, part := range parts {
		var buffer [64]byte
		text, err := value.AppendKey(buffer[:0], part)
		if err != nil {
			return nil, err
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
	}
	return dst, nil
}
