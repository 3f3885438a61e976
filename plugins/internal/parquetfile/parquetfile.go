// Package parquetfile writes Arrow arrays as a Parquet file, compressed with Snappy.
package parquetfile

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// GroupBytes bounds memory: a row group is held until it is complete.
const GroupBytes = 64 << 20

// Writer writes one file. Its columns have the types of the first arrays that it is given.
type Writer struct {
	Out        io.Writer
	Names      []string
	Properties []parquet.WriterProperty

	schema *arrow.Schema
	file   *pqarrow.FileWriter
	held   uint64 // the size in Arrow of the rows in the open row group
}

// Write adds rows, as an array for each column.
func (w *Writer) Write(arrays []arrow.Array) (err error) {
	if w.file == nil {
		err = w.start(arrays)
	} else if w.GroupIsFull() {
		w.held, err = 0, w.file.NewBufferedRowGroupChecked()
	}
	if err != nil {
		return err
	}
	for _, values := range arrays {
		w.held += values.Data().SizeInBytes()
	}
	batch := array.NewRecordBatch(w.schema, arrays, int64(arrays[0].Len()))
	defer batch.Release()
	return w.file.WriteBuffered(batch)
}

func (w *Writer) start(arrays []arrow.Array) (err error) {
	fields := make([]arrow.Field, len(arrays))
	for i, values := range arrays {
		fields[i] = arrow.Field{Name: w.Names[i], Type: values.DataType(), Nullable: true}
	}
	w.schema = arrow.NewSchema(fields, nil)
	properties := parquet.NewWriterProperties(append(w.Properties, parquet.WithCompression(compress.Codecs.Snappy))...)
	w.file, err = pqarrow.NewFileWriter(w.schema, w.Out, properties, pqarrow.DefaultWriterProps())
	return err
}

// GroupIsFull reports whether more rows would start another row group.
func (w *Writer) GroupIsFull() bool { return w.held >= GroupBytes }

// IsEmpty reports whether the file has yet to be started.
func (w *Writer) IsEmpty() bool { return w.file == nil }

// Finish ends a file that is not empty. The next Write starts another.
func (w *Writer) Finish() error {
	err := w.file.Close()
	w.file, w.held = nil, 0
	return err
}
