package sqlreader

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/big"
	"time"

	"github.com/reprise-data/reprise/sdk/column"
)

// earliest is where real times begin. What lies before it, such as 0000-00-00,
// 0001-01-01 or -infinity, stands for no time at all.
var earliest = time.Date(1000, 1, 1, 0, 0, 0, 0, time.UTC)

// cursor follows a column through one read. It counts in whole seconds or whole
// numbers, and what it writes into SQL is made from that count alone.
type cursor struct {
	name, column string // as users know it, and in SQL
	index        int
	kind         column.Kind
	overlap      int64
	// subject names what is read. A checkpoint of anything else is ignored.
	subject string

	// now bounds a time cursor: were a row from the future to move it, every
	// change until then would be skipped. ahead is set once there is such a row.
	now, beyondEveryZone []byte
	ahead                bool

	held     bool     // by a transaction whose rows may lie behind any new position
	position *big.Int // nil before the first row
	last     []byte   // the value of the last row that may move it
}

func (r *read) newCursor(index int, names []string) *cursor {
	f := r.fields[index]
	c := &cursor{name: f.Name, column: "q." + r.dialect.Quote(f.Name), index: index, kind: f.Cursor, overlap: int64(r.OverlapIDs)}
	// A new column changes every row, without moving the cursor.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", r.database, r.from, f.Name, f.Cursor, names))
	c.subject = fmt.Sprintf("%x ", sum[:8])
	if !c.isTime() {
		return c
	}
	now, local := r.session.Now()
	if utc, err := time.Parse(time.DateTime, now); err == nil {
		c.beyondEveryZone = utc.Add(15*time.Hour).AppendFormat(nil, time.DateTime)
	}
	c.overlap = int64((r.Overlap + time.Second - 1) / time.Second)
	if c.kind != column.Timestamp {
		// We cannot know the zone of a wall clock, and it may be set back by an hour.
		now, c.overlap = min(now, local), c.overlap+3600
	}
	c.now = []byte(now)
	return c
}

func (c *cursor) isTime() bool { return c.kind != column.Decimal }

// resume takes the position from a checkpoint, and reports whether it had one.
func (c *cursor) resume(checkpoint []byte) (found bool) {
	if digits, ours := bytes.CutPrefix(checkpoint, []byte(c.subject)); ours {
		c.position, found = new(big.Int).SetString(string(digits), 10)
	}
	return found
}

// window selects, in order, the rows from some way before the position.
func (c *cursor) window() string {
	condition := " IS NOT NULL"
	if c.position != nil {
		condition = " >= " + c.literal(new(big.Int).Sub(c.position, big.NewInt(c.overlap)))
	} else if c.isTime() {
		condition = " >= " + c.literal(big.NewInt(earliest.Unix()))
	}
	return " WHERE " + c.column + condition + " ORDER BY " + c.column
}

// unset selects the rows that no window holds.
func (c *cursor) unset() string {
	where := " WHERE " + c.column + " IS NULL"
	if c.isTime() {
		where += " OR " + c.column + " < " + c.literal(big.NewInt(earliest.Unix()))
	}
	return where
}

func (c *cursor) literal(position *big.Int) string {
	if !c.isTime() {
		return position.String()
	}
	return "'" + time.Unix(max(position.Int64(), earliest.Unix()), 0).UTC().Format(c.layout()) + "'"
}

func (c *cursor) layout() string {
	if c.kind == column.Date {
		return time.DateOnly
	}
	return time.DateTime
}

// pass notes a row of the window that has been sent.
func (c *cursor) pass(values [][]byte) {
	value := values[c.index]
	if !c.isTime() {
		if len(value) > 0 && isDigit(value[len(value)-1]) { // not NaN or Infinity
			c.last = append(c.last[:0], value...)
		}
		return
	}
	value = value[:min(len(value), len(c.now))]
	if hasYear := len(value) > 4 && value[4] == '-'; !hasYear || bytes.Compare(value, c.beyondEveryZone) > 0 {
		c.ahead = true
	} else if bytes.Compare(value, c.now) <= 0 {
		c.last = append(c.last[:0], value...)
	}
}

// checkpoint covers the rows that have passed. It never goes back, though a
// window starts before it. Without a cursor it is empty.
func (c *cursor) checkpoint() []byte {
	if c == nil {
		return nil
	}
	var reached *big.Int
	if !c.isTime() {
		if number, ok := new(big.Rat).SetString(string(c.last)); ok {
			reached = new(big.Int).Div(number.Num(), number.Denom())
		}
	} else if at, err := time.Parse(c.layout(), string(c.last)); err == nil {
		reached = big.NewInt(at.Unix())
	}
	if reached != nil && !c.held && (c.position == nil || reached.Cmp(c.position) > 0) {
		c.position = reached
	}
	if c.position == nil {
		return nil
	}
	return c.position.Append([]byte(c.subject), 10)
}
