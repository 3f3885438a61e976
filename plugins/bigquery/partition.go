package bigquery

import (
	"fmt"
	"strings"

	bq "cloud.google.com/go/bigquery"

	"github.com/reprise-data/reprise/sdk"
)

// partitionField returns the column that the settings partition a table by, if it has it.
func partitionField(table sdk.Table, settings Settings) *bq.FieldSchema {
	schema := schemaOf(table.Columns)
	if i := find(schema, settings.PartitionBy[table.Name]); i >= 0 {
		return schema[i]
	}
	return nil
}

func checkPartitioning(table sdk.Table, settings Settings) error {
	name, partitioned := settings.PartitionBy[table.Name]
	if !partitioned {
		return nil
	}
	if f := partitionField(table, settings); f != nil {
		switch spell(f) {
		case "DATE", "DATETIME", "TIMESTAMP":
			return nil
		}
	}
	return sdk.Blame("partition_by", "table %q has no date, datetime or timestamp column %q", table.Name, name)
}

func (d *dialect) partitionClause() string {
	switch f := partitionField(d.table, d.settings); {
	case f == nil:
		return ""
	case f.Type == bq.DateFieldType && d.settings.PartitionUnit == "day":
		return " PARTITION BY " + quote(f.Name)
	default:
		return fmt.Sprintf(" PARTITION BY %s_TRUNC(%s, %s)", f.Type, quote(f.Name), strings.ToUpper(d.settings.PartitionUnit))
	}
}

// checkPartitioned refuses a table that was made with other partitions than
// the settings ask for. BigQuery cannot change them.
func (d *dialect) checkPartitioned(have *bq.TimePartitioning) error {
	name, partitioned := d.settings.PartitionBy[d.table.Name]
	if !partitioned || have != nil && fold(have.Field) == fold(name) && fold(string(have.Type)) == d.settings.PartitionUnit {
		return nil
	}
	return &sdk.SettingError{Setting: "partition_by", Reason: fmt.Sprintf(
		"table %q exists and is not partitioned by the %s of %q; take it out of this setting, or empty and refill it with `reprise deploy --rebuild OUTPUT`",
		d.table.Name, d.settings.PartitionUnit, name)}
}
