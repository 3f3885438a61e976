package value

import (
	"encoding/binary"
	"slices"
)

// appendDirectory describes the columns, as readDirectory reads them.
func (p *Packer) appendDirectory(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(p.columns)))
	for _, c := range p.columns {
		isMember := min(len(c.lead), 1)
		for _, n := range [...]int{c.parent<<1 | isMember, c.values, len(c.data), len(c.name)} {
			dst = binary.AppendUvarint(dst, uint64(n))
		}
		dst = binary.AppendUvarint(append(dst, c.name...), uint64(len(c.shapes)))
		for _, shape := range c.shapes {
			dst = append(binary.AppendUvarint(dst, uint64(len(shape))), shape...)
		}
	}
	return dst
}

func readDirectory(directory []byte, a *Arena) ([]packedColumn, error) {
	// Names outlive the arena, in the shapes that keys remember.
	in := Cursor{Rest: slices.Clone(directory)}
	columns := make([]packedColumn, in.Below(len(directory)))
	shapes := make([][][]byte, len(columns))
	for i := range columns {
		c, link := &columns[i], in.Below(2*max(i, 1))
		c.arena, c.count, c.size = a, in.Below(maxPageBytes), in.Below(maxPageBytes)
		c.name = stringOf(in.Bytes())
		if link&1 != 0 {
			c.parent = &columns[link>>1]
			c.parent.hasRest = c.parent.hasRest || c.name == restName
		} else if i > 0 {
			columns[link>>1].elements = c
		}
		shapes[i] = make([][]byte, in.Below(len(in.Rest)+1))
		for j := range shapes[i] {
			shapes[i][j] = in.Bytes()
		}
		if c.count > c.size || i == 0 && link != 0 {
			return nil, ErrDamaged
		}
	}
	for i := range columns {
		c := &columns[i]
		c.shapes = make([]Shape, len(shapes[i]))
		for j, members := range shapes[i] {
			shape := &c.shapes[j]
			shape.Loose, shape.Names, shape.columns = true, make([]string, 0, len(members)), make([]*packedColumn, 0, len(members))
			for numbers := (Cursor{Rest: members}); len(numbers.Rest) > 0; {
				member := &columns[numbers.Below(len(columns))]
				if member.parent != c {
					return nil, ErrDamaged
				}
				shape.Names, shape.columns = append(shape.Names, member.name), append(shape.columns, member)
			}
		}
	}
	if in.Damaged || len(columns) == 0 {
		return nil, ErrDamaged
	}
	return columns, nil
}
