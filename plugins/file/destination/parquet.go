package destination

import (
	"bufio"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/reprise-data/reprise/plugins/internal/parquetfile"
	"github.com/reprise-data/reprise/sdk/column"
)

type parquetFile struct {
	parquetfile.Writer
	out    *bufio.Writer
	fields []arrow.Field
}

func newParquet(out io.Writer, columns []column.Column) (encoder, error) {
	p := &parquetFile{out: bufio.NewWriterSize(out, flushBytes), fields: parquetFields(columns)}
	p.Out = p.out
	for _, c := range columns {
		p.Names = append(p.Names, c.Name)
	}
	return p, nil
}

func (p *parquetFile) write(rows arrow.RecordBatch) error {
	arrays := make([]arrow.Array, len(p.fields))
	for i, field := range p.fields {
		data, err := retype(rows.Column(i).Data(), field.Type)
		if err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
		arrays[i] = array.MakeFromData(data)
		data.Release()
		defer arrays[i].Release()
	}
	return p.Write(arrays)
}

func (p *parquetFile) finish() error {
	if err := p.Finish(); err != nil {
		return err
	}
	return p.out.Flush()
}

func parquetFields(columns []column.Column) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: parquetType(c.Type), Nullable: true}
	}
	return fields
}

// parquetType returns the Arrow type for which pqarrow writes t's logical type.
func parquetType(t column.Type) arrow.DataType {
	switch {
	case t.Kind == column.UUID:
		return extensions.NewUUIDType()
	case t.Kind == column.JSON:
		return &extensions.JSONType{ExtensionBase: arrow.ExtensionBase{Storage: t.Arrow()}}
	case t.Kind.IsGeometry():
		return &geometryType{arrow.ExtensionBase{Storage: t.Arrow()}}
	case t.Kind == column.List:
		return arrow.ListOf(parquetType(*t.Element))
	case t.Kind == column.Object:
		return arrow.StructOf(parquetFields(t.Fields)...)
	}
	return t.Arrow()
}

// retype returns data as its parquetType. Only UUIDs are copied.
func retype(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	var children []arrow.ArrayData
	switch to := to.(type) {
	case *extensions.UUIDType:
		return parseUUIDs(data)
	case arrow.NestedType:
		for i, field := range to.Fields() {
			child, err := retype(data.Children()[i], field.Type)
			if err != nil {
				return nil, err
			}
			defer child.Release()
			children = append(children, child)
		}
	}
	return array.NewData(to, data.Len(), data.Buffers(), children, data.NullN(), data.Offset()), nil
}

func parseUUIDs(data arrow.ArrayData) (arrow.ArrayData, error) {
	texts := array.NewStringData(data)
	defer texts.Release()
	uuids := extensions.NewUUIDBuilder(memory.DefaultAllocator)
	for i := range texts.Len() {
		if texts.IsNull(i) {
			uuids.AppendNull()
		} else if err := uuids.AppendValueFromString(texts.Value(i)); err != nil {
			return nil, err
		}
	}
	return uuids.NewArray().Data(), nil
}

// geometryType marks well-known binary as Parquet's GEOMETRY, which is in
// longitude and latitude unless it says otherwise.
type geometryType struct{ arrow.ExtensionBase }

type geometryArray struct{ array.ExtensionArrayBase }

func (*geometryType) ParquetLogicalType() schema.LogicalType { return schema.GeometryLogicalType{} }
func (*geometryType) ArrayType() reflect.Type                { return reflect.TypeFor[geometryArray]() }
func (*geometryType) ExtensionName() string                  { return "geoarrow.wkb" }
func (*geometryType) Serialize() string                      { return "" }

func (g *geometryType) ExtensionEquals(other arrow.ExtensionType) bool {
	return g.ExtensionName() == other.ExtensionName()
}

func (*geometryType) Deserialize(storage arrow.DataType, _ string) (arrow.ExtensionType, error) {
	return &geometryType{arrow.ExtensionBase{Storage: storage}}, nil
}
