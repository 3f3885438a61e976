package value

import "encoding/binary"

// A Cursor reads varints and byte strings. After a fault it gives zeros, so that
// callers check once, at the end.
type Cursor struct {
	Rest    []byte
	Damaged bool
}

// Uint reads a varint.
func (c *Cursor) Uint() uint64 {
	if len(c.Rest) > 0 && c.Rest[0] < 0x80 {
		n := c.Rest[0]
		c.Rest = c.Rest[1:]
		return uint64(n)
	}
	n, width := binary.Uvarint(c.Rest)
	if width <= 0 {
		*c = Cursor{Damaged: true}
		return 0
	}
	c.Rest = c.Rest[width:]
	return n
}

// Below reads a varint that is less than limit.
func (c *Cursor) Below(limit int) int {
	if n := c.Uint(); n < uint64(limit) {
		return int(n)
	}
	*c = Cursor{Damaged: true}
	return 0
}

// Take reads n bytes in place.
func (c *Cursor) Take(n uint64) []byte {
	if n > uint64(len(c.Rest)) {
		*c = Cursor{Damaged: true}
		return nil
	}
	taken := c.Rest[:n:n]
	c.Rest = c.Rest[n:]
	return taken
}

// Bytes reads a length and that many bytes, in place.
func (c *Cursor) Bytes() []byte { return c.Take(c.Uint()) }

// fixed reads 4 bytes, little-endian.
func (c *Cursor) fixed() uint64 {
	if taken := c.Take(4); taken != nil {
		return uint64(binary.LittleEndian.Uint32(taken))
	}
	return 0
}
