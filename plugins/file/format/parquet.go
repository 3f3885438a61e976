package format

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/reprise-data/reprise/sdk"
)

var errUneven = errors.New("its columns have different numbers of rows")

// Parquet reads each row as a record. It holds a page of each column at a time,
// however large the row groups are.
func Parquet(open Open, _ Options, emit func(Item) error) error {
	f, err := openWhole(open)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Size() == 0 {
		return nil
	}
	r := &parquetReader{emit: emit}
	if err := r.read(f); err != nil && r.stopped == nil {
		return fmt.Errorf("it is damaged, cut short, encrypted or not Parquet: %w", err)
	}
	return r.stopped
}

type parquetReader struct {
	emit    func(Item) error
	stopped error // by emit
	row     int64
	text    []byte
	geo     struct {
		Columns map[string]struct{ Encoding string }
	}

	leaves []leaf // of the row group that is being read
	damage error
	flaw   string // why the row that is being written is no record
}

func (r *parquetReader) read(f whole) (err error) {
	defer func() {
		if damage := recover(); damage != nil { // which is how the library reports some of it
			err = fmt.Errorf("%v", damage)
		}
	}()
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	properties.BufferedStreamEnabled, properties.PageStreamingEnabled, properties.BufferSize = true, true, 32<<10
	parsed, err := file.NewParquetReader(f.SectionReader, file.WithReadProps(properties))
	if err != nil {
		return err
	}
	// The library knows the many ways in which writers have spelt a list.
	shape, err := pqarrow.NewSchemaManifest(parsed.MetaData().Schema, nil, nil)
	if err != nil {
		return err
	}
	if geo := parsed.MetaData().KeyValueMetadata().FindValue("geo"); geo != nil {
		_ = json.Unmarshal([]byte(*geo), &r.geo) // without it, shapes are bytes like any others
	}
	for i := range parsed.NumRowGroups() {
		if err := r.readGroup(parsed.RowGroup(i), shape); err != nil {
			return err
		}
	}
	if r.row != parsed.NumRows() {
		return fmt.Errorf("it has %d of its %d rows", r.row, parsed.NumRows())
	}
	return nil
}

func (r *parquetReader) readGroup(group *file.RowGroupReader, shape *pqarrow.SchemaManifest) error {
	if group.NumRows() == 0 {
		return nil
	}
	r.leaves = make([]leaf, group.NumColumns())
	for i := range r.leaves {
		values, err := group.Column(i)
		if err != nil {
			return err
		}
		defer values.Close()
		r.openLeaf(&r.leaves[i], values, shape.ColIndexToField[i].Field.Type)
	}
	record, _ := r.object(shape.Fields)
	for range group.NumRows() {
		r.row++
		r.flaw = ""
		r.text = record(r.text[:0])
		if r.damage != nil {
			return r.damage
		}
		item := Item{Text: r.text, Reason: r.flaw, Line: r.row, End: r.row}
		if len(r.text) > sdk.MaxRecordBytes {
			item.Text, item.Reason = clip(r.text), errTooLarge.Error()
		}
		if r.stopped = r.emit(item); r.stopped != nil {
			return r.stopped
		}
	}
	for i := range r.leaves {
		if r.leaves[i].hasMore() {
			r.fail(errUneven)
		}
	}
	return r.damage
}

func (r *parquetReader) fail(err error) { r.damage = cmp.Or(r.damage, err) }
