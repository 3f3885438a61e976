package format

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// A leaf is a column of plain values. Each of its entries has two levels: how much
// of the path down to it is not null or empty, and which list on that path goes on
// there. Rows are put together from these, which costs far less than by way of Arrow.
type leaf struct {
	defined, repeated []int16 // of the entries that are decoded
	at                int
	whole             int16  // the level of an entry that has a value
	decode            func() // replaces the entries with the next ones, if there are any
	value             appender
	fail              func(error)
}

// An appender writes the next value as JSON.
type appender func(dst []byte) []byte

func (l *leaf) hasMore() bool {
	if l.at >= len(l.defined) {
		l.decode()
	}
	return l.at < len(l.defined)
}

// level returns how far the next entry is defined.
func (l *leaf) level() int16 {
	if l.at < len(l.defined) || l.hasMore() {
		return l.defined[l.at]
	}
	l.fail(errUneven)
	return none
}

func (l *leaf) append(dst []byte) []byte {
	level := l.level()
	if l.at++; level < l.whole {
		return append(dst, "null"...)
	}
	return l.value(dst)
}

// skip writes text in place of a group or a list that has nothing in it.
func skip(leaves []*leaf, dst []byte, text string) []byte {
	for _, l := range leaves {
		l.level()
		l.at++
	}
	return append(dst, text...)
}

// field returns the appender of a field, and the leaves that it reads.
func (r *parquetReader) field(f *pqarrow.SchemaField) (appender, []*leaf) {
	if f.IsLeaf() {
		l := &r.leaves[f.ColIndex]
		return l.append, []*leaf{l}
	}
	switch f.Field.Type.ID() {
	case arrow.LIST:
		element, leaves := r.field(&f.Children[0])
		return series(f, "[]", element, leaves), leaves
	case arrow.MAP:
		entry, leaves := r.entry(&f.Children[0])
		return series(f, "{}", entry, leaves), leaves
	}
	object, leaves := r.object(f.Children)
	return func(dst []byte) []byte {
		if leaves[0].level() < f.LevelInfo.DefLevel {
			return skip(leaves, dst, "null")
		}
		return object(dst)
	}, leaves
}

func (r *parquetReader) object(fields []pqarrow.SchemaField) (_ appender, leaves []*leaf) {
	type member struct {
		key   []byte
		value appender
	}
	members := make([]member, len(fields))
	for i := range fields {
		value, own := r.field(&fields[i])
		members[i], leaves = member{keyOf(fields[i].Field.Name), value}, append(leaves, own...)
	}
	return func(dst []byte) []byte {
		start := len(dst)
		for i := range members {
			dst = members[i].value(append(dst, members[i].key...))
		}
		return enclose(dst, start, "{}")
	}, leaves
}

// entry names a map's member by the text of its key.
func (r *parquetReader) entry(pair *pqarrow.SchemaField) (appender, []*leaf) {
	key, keyLeaves := r.field(&pair.Children[0])
	value, valueLeaves := r.field(&pair.Children[1])
	return func(dst []byte) []byte {
		start := len(dst)
		if dst = key(dst); dst[start] != '"' {
			dst = appendString(dst[:start], bytes.Clone(dst[start:]))
		}
		return value(append(dst, ':'))
	}, append(keyLeaves, valueLeaves...)
}

func series(f *pqarrow.SchemaField, brackets string, element appender, leaves []*leaf) appender {
	first, levels := leaves[0], f.LevelInfo
	return func(dst []byte) []byte {
		switch level := first.level(); {
		case level < levels.DefLevel-1:
			return skip(leaves, dst, "null")
		case level < levels.DefLevel:
			return skip(leaves, dst, brackets)
		}
		start := len(dst)
		for more := true; more; more = first.hasMore() && first.repeated[first.at] >= levels.RepLevel {
			// A row over the limit is rejected by its length, however long its lists go on.
			dst = element(append(dst[:min(len(dst), max(start, maxLookahead))], ','))
		}
		return enclose(dst, start, brackets)
	}
}
