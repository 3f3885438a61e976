package format

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/rowtext"
)

// batchValues is how much of a column is decoded at once.
const batchValues = 256

// pages is a column of a Parquet file, whose values are stored as T.
type pages[T any] interface {
	ReadBatchInPage(n int64, values []T, defined, repeated []int16) (entries int64, read int, err error)
}

// fill has a leaf take its entries from pages, and spell their values with write.
func fill[T any](l *leaf, from pages[T], write func([]byte, T) []byte) {
	var (
		values            [batchValues]T
		defined, repeated [batchValues]int16
		left              []T
	)
	l.decode = func() {
		entries, read, err := from.ReadBatchInPage(batchValues, values[:], defined[:], repeated[:])
		if err != nil {
			l.fail(err)
			entries, read = 0, 0
		}
		l.defined, l.repeated, l.at, left = defined[:entries], repeated[:entries], 0, values[:read]
	}
	l.value = func(dst []byte) []byte {
		dst, left = write(dst, left[0]), left[1:]
		return dst
	}
}

// openLeaf joins the way in which values are stored with what they mean.
func (r *parquetReader) openLeaf(l *leaf, values file.ColumnChunkReader, meaning arrow.DataType) {
	l.whole, l.fail = values.Descriptor().MaxDefinitionLevel(), r.fail
	switch from := values.(type) {
	case *file.BooleanColumnChunkReader:
		fill(l, from, strconv.AppendBool)
	case *file.Int32ColumnChunkReader:
		fill(l, from, integers[int32](meaning))
	case *file.Int64ColumnChunkReader:
		fill(l, from, integers[int64](meaning))
	case *file.Int96ColumnChunkReader:
		fill(l, from, func(dst []byte, v parquet.Int96) []byte {
			if binary.LittleEndian.Uint64(v[:8]) >= uint64(24*time.Hour) {
				r.flaw = fmt.Sprintf("the column %s holds a time whose clock is past the end of its day", values.Descriptor().Path())
			}
			return appendTime(dst, v.ToTime(), "")
		})
	case *file.Float32ColumnChunkReader:
		fill(l, from, func(dst []byte, v float32) []byte { return appendFloat(dst, float64(v), 32) })
	case *file.Float64ColumnChunkReader:
		fill(l, from, func(dst []byte, v float64) []byte { return appendFloat(dst, v, 64) })
	case *file.ByteArrayColumnChunkReader:
		fill(l, from, binaries[parquet.ByteArray](r, values.Descriptor()))
	case *file.FixedLenByteArrayColumnChunkReader:
		fill(l, from, binaries[parquet.FixedLenByteArray](r, values.Descriptor()))
	}
}

func integers[T int32 | int64](meaning arrow.DataType) func([]byte, T) []byte {
	clock := func(unit arrow.TimeUnit) func([]byte, T) []byte {
		return func(dst []byte, v T) []byte {
			return arrow.Timestamp(v).ToTime(unit).AppendFormat(dst, `"15:04:05.999999999"`)
		}
	}
	switch t := meaning.(type) {
	case *arrow.Uint32Type:
		return func(dst []byte, v T) []byte { return strconv.AppendUint(dst, uint64(uint32(v)), 10) }
	case *arrow.Uint64Type:
		return func(dst []byte, v T) []byte { return strconv.AppendUint(dst, uint64(v), 10) }
	case arrow.DecimalType:
		scale := int(t.GetScale())
		return func(dst []byte, v T) []byte { return column.AppendDecimal(dst, decimal128.FromI64(int64(v)), scale) }
	case *arrow.Date32Type:
		return func(dst []byte, v T) []byte { return appendTime(dst, arrow.Date32(v).ToTime(), "T00:00:00Z") }
	case *arrow.Time32Type:
		return clock(t.Unit)
	case *arrow.Time64Type:
		return clock(t.Unit)
	case *arrow.TimestampType:
		unwanted := ""
		if t.TimeZone == "" {
			unwanted = "Z"
		}
		return func(dst []byte, v T) []byte { return appendTime(dst, arrow.Timestamp(v).ToTime(t.Unit), unwanted) }
	}
	return func(dst []byte, v T) []byte { return strconv.AppendInt(dst, int64(v), 10) }
}

// appendTime drops the unwanted end of the one layout that package time is quick at.
func appendTime(dst []byte, t time.Time, unwanted string) []byte {
	dst = t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano)
	return append(dst[:len(dst)-len(unwanted)], '"')
}

// appendFloat writes what JSON has no number for as text.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	}
	return jsontext.AppendFloat(dst, f, bits)
}

func binaries[T ~[]byte](r *parquetReader, c *schema.Column) func([]byte, T) []byte {
	text := func(dst []byte, v T) []byte {
		if !utf8.Valid(v) {
			r.flaw = cmp.Or(r.flaw, fmt.Sprintf("the column %s holds bytes that are not UTF-8 text", c.Path()))
		}
		return appendString(dst, v)
	}
	switch t := c.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		return text
	case schema.JSONLogicalType:
		return func(dst []byte, v T) []byte {
			if jsontext.Value(v).IsValid() {
				return append(dst, v...)
			}
			return text(dst, v)
		}
	case schema.DecimalLogicalType:
		scale := int(t.Scale())
		return func(dst []byte, v T) []byte { return appendDecimal(dst, v, scale) }
	case schema.Float16LogicalType:
		return func(dst []byte, v T) []byte { return appendFloat(dst, float64(float16.FromLEBytes(v).Float32()), 32) }
	case schema.UUIDLogicalType:
		return func(dst []byte, v T) []byte {
			return append(append(append(dst, '"'), uuid.UUID([]byte(v)).String()...), '"')
		}
	case schema.IntervalLogicalType:
		return func(dst []byte, v T) []byte {
			part := func(n int) uint32 { return binary.LittleEndian.Uint32(v[4*n:]) }
			return fmt.Appendf(dst, `{"months":%d,"days":%d,"milliseconds":%d}`, part(0), part(1), part(2))
		}
	case schema.GeometryLogicalType, schema.GeographyLogicalType:
	default:
		if r.geo.Columns[c.Path()].Encoding != "WKB" {
			return func(dst []byte, v T) []byte { return appendBase64(dst, v) }
		}
	}
	return func(dst []byte, v T) []byte { return appendShape(dst, v) }
}

// appendDecimal takes units of any length, in big-endian two's complement.
func appendDecimal(dst, units []byte, scale int) []byte {
	sign := int64(int8(units[0]) >> 7)
	if len(units) <= 16 {
		high, low := sign, uint64(sign)
		for _, b := range units {
			high, low = high<<8|int64(low>>56), low<<8|uint64(b)
		}
		return column.AppendDecimal(dst, decimal128.New(high, low), scale)
	}
	n := new(big.Int).SetBytes(units)
	if sign < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(units))))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(n, unit).FloatString(scale)...)
}

func appendBase64(dst, raw []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"')
}

// appendShape leaves a shape that GeoJSON cannot hold as its bytes.
func appendShape(dst, wkb []byte) []byte {
	one := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	one.Append(wkb)
	if shape, err := rowtext.Text(column.Type{}, one.NewArray()); err == nil {
		return shape(dst, 0)
	}
	return appendBase64(dst, wkb)
}
