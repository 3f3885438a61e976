package deliver

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/paulmach/orb/encoding/wkb"

	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A batch gathers fitted values in Arrow's layout. Unlike Arrow's builders it keeps
// its buffers from one use to the next.
type batch struct {
	schema  *arrow.Schema
	columns []vector
}

func newBatch(columns []column.Column) *batch {
	b := &batch{schema: column.Schema(columns)}
	for _, field := range b.schema.Fields() {
		b.columns = append(b.columns, newVector(field.Type))
	}
	return b
}

func (b *batch) size() (bytes int) {
	for i := range b.columns {
		bytes += b.columns[i].size()
	}
	return bytes
}

// take returns the rows, or nil if there are none. They last until the next append.
func (b *batch) take() arrow.RecordBatch {
	if len(b.columns) == 0 || b.columns[0].length == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i := range b.columns {
		arrays[i] = array.MakeFromData(b.columns[i].take())
	}
	return array.NewRecordBatch(b.schema, arrays, int64(arrays[0].Len()))
}

// A vector is one column of a batch, or a part of a nested one.
type vector struct {
	arrow    arrow.DataType
	id       arrow.Type
	length   int
	nulls    int
	valid    []byte  // up to the last null
	offsets  []int32 // of text, bytes and lists
	data     []byte
	children []vector
}

func newVector(t arrow.DataType) vector {
	v := vector{arrow: t, id: t.ID(), offsets: []int32{0}}
	if nested, is := t.(arrow.NestedType); is {
		for _, field := range nested.Fields() {
			v.children = append(v.children, newVector(field.Type))
		}
	}
	return v
}

func appendBit(bits []byte, at int, set bool) []byte {
	if at%8 == 0 {
		bits = append(bits, 0)
	}
	if set {
		bits[at/8] |= 1 << (at % 8)
	}
	return bits
}

// append takes a value that value.FitTo made for the vector's type.
func (v *vector) append(x value.Value) {
	null := x.IsNull()
	if null {
		v.coverValid(v.length + 1)
		v.valid[v.length/8] &^= 1 << (v.length % 8)
		v.nulls++
	}
	switch order := binary.LittleEndian; v.id {
	case arrow.STRING:
		v.data = append(v.data, x.Text()...)
		v.offsets = append(v.offsets, int32(len(v.data)))
	case arrow.INT64:
		var n int64
		if !null {
			n, _ = x.Int() // it was fitted
		}
		v.data = order.AppendUint64(v.data, uint64(n))
	case arrow.DECIMAL128:
		var low, high uint64
		if !null {
			units := x.Units()
			low, high = units.LowBits(), uint64(units.HighBits())
		}
		v.data = order.AppendUint64(order.AppendUint64(v.data, low), high)
	case arrow.FLOAT64:
		v.data = order.AppendUint64(v.data, math.Float64bits(x.Float()))
	case arrow.BOOL:
		v.data = appendBit(v.data, v.length, x.Bool())
	case arrow.DATE32:
		v.data = order.AppendUint32(v.data, uint32(x.Micros()/column.MicrosPerDay))
	case arrow.TIMESTAMP:
		v.data = order.AppendUint64(v.data, uint64(x.Micros()))
	case arrow.BINARY:
		if !null {
			v.data = append(v.data, wkb.MustMarshal(x.Geometry())...) // fails only if its writer does
		}
		v.offsets = append(v.offsets, int32(len(v.data)))
	case arrow.LIST:
		for _, element := range x.List() {
			v.children[0].append(element)
		}
		v.offsets = append(v.offsets, int32(v.children[0].length))
	case arrow.STRUCT:
		for i := range v.children {
			var member value.Value
			if !null {
				member, _ = x.Member(i) // it was fitted
			}
			v.children[i].append(member)
		}
	}
	v.length++
}

// coverValid makes the bitmap hold so many values. Those that it gains are not null.
func (v *vector) coverValid(values int) {
	for 8*len(v.valid) < values {
		v.valid = append(v.valid, 0xff)
	}
}

func (v *vector) size() int {
	bytes := len(v.valid) + 4*len(v.offsets) + len(v.data)
	for i := range v.children {
		bytes += v.children[i].size()
	}
	return bytes
}

func (v *vector) take() arrow.ArrayData {
	v.coverValid(v.length)
	buffers := []*memory.Buffer{memory.NewBufferBytes(v.valid)}
	if v.id == arrow.STRING || v.id == arrow.BINARY || v.id == arrow.LIST {
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(v.offsets)))
	}
	var children []arrow.ArrayData
	for i := range v.children {
		children = append(children, v.children[i].take())
	}
	if children == nil {
		buffers = append(buffers, memory.NewBufferBytes(v.data))
	}
	data := array.NewData(v.arrow, v.length, buffers, children, v.nulls, 0)
	v.length, v.nulls, v.valid, v.offsets, v.data = 0, 0, v.valid[:0], v.offsets[:1], v.data[:0]
	return data
}
