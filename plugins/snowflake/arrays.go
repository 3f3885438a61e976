package snowflake

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/rowtext"
)

// staged returns a column as it is uploaded. Lists and objects become JSON, in
// which a json value is embedded and a shape is GeoJSON at any depth.
func staged(t column.Type, values arrow.Array) (arrow.Array, error) {
	t, values, err := spellLongDecimals(t, values)
	if err != nil || t.Kind != column.List && t.Kind != column.Object {
		return values, err
	}
	defer values.Release()
	return asText(t, values)
}

// spellLongDecimals turns the decimals that no NUMBER holds into text, at any depth.
func spellLongDecimals(t column.Type, values arrow.Array) (column.Type, arrow.Array, error) {
	if t.Scale > maxScale {
		texts, err := asText(t, values)
		return column.Type{Kind: column.String}, texts, err
	}
	parts := slices.Clone(t.Fields)
	if t.Kind == column.List {
		parts = []column.Column{{Type: *t.Element}}
		t.Element = &parts[0].Type
	} else {
		t.Fields = parts
	}
	data := values.Data()
	children := make([]arrow.ArrayData, len(parts))
	for i := range parts {
		child := array.MakeFromData(data.Children()[i])
		defer child.Release()
		part, spelled, err := spellLongDecimals(parts[i].Type, child)
		if err != nil {
			return t, nil, err
		}
		defer spelled.Release()
		parts[i].Type, children[i] = part, spelled.Data()
	}
	retyped := array.NewData(t.Arrow(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
	defer retyped.Release()
	return t, array.MakeFromData(retyped), nil
}

func asText(t column.Type, values arrow.Array) (arrow.Array, error) {
	appendText, err := rowtext.Text(t, values)
	if err != nil {
		return nil, err
	}
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	defer texts.Release()
	texts.Reserve(values.Len())
	var text []byte
	for i := range values.Len() {
		if values.IsNull(i) {
			texts.AppendNull()
			continue
		}
		text = appendText(text[:0], i)
		texts.BinaryBuilder.Append(text)
	}
	return texts.NewArray(), nil
}

// numbers returns the count integers that begin at first.
func numbers(first, count int64) arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	defer builder.Release()
	builder.Reserve(int(count))
	for n := range count {
		builder.UnsafeAppend(first + n)
	}
	return builder.NewArray()
}
