package snowflake

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/reprise-data/reprise/plugins/internal/parquetfile"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

const (
	// stagedTable holds a commit's rows and its keys, which spares a table and a
	// COPY. Its columns are named by their place in the target.
	stagedTable = ownPrefix + "STAGED"
	// rowNumber is the column that numbers the rows. It is null beside a key.
	rowNumber = "N"

	filesPerCopy = 1000

	// The defaults damage timestamps, binary values and the text \N.
	fileFormat = "TYPE = PARQUET USE_VECTORIZED_SCANNER = TRUE USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE NULL_IF = ()"
)

// parquetFile is a file of one row group that is being written, in memory.
type parquetFile struct {
	parquetfile.Writer
	content bytes.Buffer
}

// stage is a sqlwriter.Stage.
type stage struct {
	session            *session
	table              sdk.Table
	rows, keys         parquetFile
	rowCount, keyCount int64
	uploaded           []string
	refused            []sdk.RefusedRow
}

func (s *session) Stage(_ context.Context, table sdk.Table) (sqlwriter.Stage, error) {
	st := &stage{session: s, table: table}
	for _, file := range []*parquetFile{&st.rows, &st.keys} {
		// A file is read once and whole: dictionaries and statistics would only cost time.
		file.Out, file.Properties = &file.content, []parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithStats(false)}
	}
	for i := range table.Columns {
		st.rows.Names = append(st.rows.Names, position(i))
	}
	st.rows.Names = append(st.rows.Names, rowNumber)
	for _, key := range table.Mode.Key() {
		i := slices.IndexFunc(table.Columns, func(c column.Column) bool { return c.Name == key.Name })
		st.keys.Names = append(st.keys.Names, position(i))
	}
	return st, nil
}

func position(i int) string { return "C" + strconv.Itoa(i) }

func (st *stage) Load(ctx context.Context, batch sdk.Batch) error {
	if batch.Rows != nil && batch.Rows.NumRows() > 0 {
		if err := st.loadRows(ctx, batch.Rows); err != nil {
			return err
		}
	}
	if batch.Keys != nil && batch.Keys.NumRows() > 0 && len(st.keys.Names) > 0 {
		st.keyCount += batch.Keys.NumRows()
		return st.add(ctx, &st.keys, batch.Keys.Columns())
	}
	return nil
}

func (st *stage) loadRows(ctx context.Context, rows arrow.RecordBatch) error {
	var arrays []arrow.Array
	for i, c := range st.table.Columns {
		values, err := staged(c.Type, rows.Column(i))
		if err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
		defer values.Release()
		arrays = append(arrays, values)
	}
	st.refused = append(st.refused, unsendable(st.table.Columns, arrays, st.rowCount)...)
	numbered := numbers(st.rowCount, rows.NumRows())
	defer numbered.Release()
	st.rowCount += rows.NumRows()
	return st.add(ctx, &st.rows, append(arrays, numbered))
}

func (st *stage) add(ctx context.Context, file *parquetFile, arrays []arrow.Array) error {
	if len(st.refused) > 0 {
		return nil // the rest is read only so that one attempt names every such row
	}
	if err := file.Write(arrays); err != nil || !file.GroupIsFull() {
		return err
	}
	return st.send(ctx, file)
}

func (st *stage) send(ctx context.Context, file *parquetFile) error {
	if file.IsEmpty() {
		return nil
	}
	if err := file.Finish(); err != nil {
		return err
	}
	defer file.content.Reset()
	name := strconv.Itoa(len(st.uploaded)) + ".parquet"
	st.uploaded = append(st.uploaded, name)
	return st.session.upload(ctx, name, file.content.Bytes())
}

func (st *stage) Finish(ctx context.Context) (rows, keys string, err error) {
	if len(st.refused) > 0 {
		return "", "", &sdk.RefusedError{Rows: st.refused}
	}
	for _, file := range []*parquetFile{&st.rows, &st.keys} {
		if err := st.send(ctx, file); err != nil {
			return "", "", err
		}
	}
	if len(st.uploaded) > 0 {
		err = st.copyFiles(ctx)
	}
	return selectStaged(st.rows.Names, st.table.Columns, "IS NOT NULL"), selectStaged(st.keys.Names, st.table.Mode.Key(), "IS NULL"), err
}

// copyFiles moves the uploaded files into the temporary table.
func (st *stage) copyFiles(ctx context.Context) error {
	var definitions, casts []string
	for i, c := range append(slices.Clone(st.table.Columns), column.Column{Type: column.Type{Kind: column.Integer}}) {
		name, spelled := st.rows.Names[i], stagedTypeName(c.Type)
		definitions, casts = append(definitions, name+" "+spelled), append(casts, "$1:"+name+"::"+spelled)
	}
	err := st.session.exec(ctx, "CREATE TEMPORARY TABLE "+stagedTable+" ("+strings.Join(definitions, ", ")+")"+noCollation)
	if err != nil {
		return err
	}
	var loaded int64
	for files := range slices.Chunk(st.uploaded, filesPerCopy) {
		report, err := st.session.report(ctx, fmt.Sprintf(
			"COPY INTO %s FROM (SELECT %s FROM @%s) FILES = ('%s') FILE_FORMAT = (%s) ON_ERROR = ABORT_STATEMENT",
			stagedTable, strings.Join(casts, ", "), stageName, strings.Join(files, "', '"), fileFormat))
		if err != nil {
			return fmt.Errorf("loading the staged files: %w", err)
		}
		for _, file := range report {
			count, _ := strconv.ParseInt(file["rows_loaded"], 10, 64) // a file that was skipped has none
			loaded += count
		}
	}
	if sent := st.rowCount + st.keyCount; loaded != sent {
		return sdk.Retryable(fmt.Errorf("%d rows and keys were uploaded, but Snowflake loaded %d", sent, loaded))
	}
	return nil
}

func selectStaged(names []string, columns []column.Column, numbered string) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		// Unqualified, a name could also mean a column of the target, or an alias.
		values[i] = unstage("s."+names[i], c.Type) + " AS " + quote(c.Name)
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM " + stagedTable + " AS s WHERE s." + rowNumber + " " + numbered
}
