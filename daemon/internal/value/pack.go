package value

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Records are stored packed by path: the values of source.customer.email lie side
// by side, apart from those of any other path. Like values compress well together,
// and a mapping decompresses only the paths that it reads. docs/store-format.md has
// the layout.

// Each value starts with a varint: its tag, and above it a length or a shape.
const (
	tagLiteral = iota // null, false, true
	tagText
	tagNumber
	tagList
	tagObject
	tagBits = 3
)

// Where names are data, a column for each would cost far more than its values. Past these
// numbers, an object's first new name and all that follows it go into one list, in which
// names and values alternate. That list is the object's last member.
const (
	maxColumns   = 1 << 14 // of a block
	spareMembers = 256     // of one path, beyond twice those of its widest object
	restName     = "\xff"  // no JSON has it
)

// pageBytes is the least that is compressed at once. Smaller columns share a page.
const pageBytes = 8 << 10

// A Packer turns JSON records into their packed form. The zero Packer is ready for use.
type Packer struct {
	columns []*packingColumn // the first holds the records; parents precede their children
	spare   []*packingColumn

	tokens
	members []byte // a stack: the member columns of the objects being read
	hasRest bool   // the record has names that no column has checked for repeats
}

// A packingColumn gathers the values of one path.
type packingColumn struct {
	number, parent int
	name           string
	lead           string // what last came between the token before a member and its value
	hash           uint64 // of the name
	data           []byte
	values         int
	objects        int
	width          int // the most members that one object has had in columns
	owner          int // the last of the parent's objects that had this member, from 1

	elements *packingColumn
	members  map[string]*packingColumn
	// Objects mostly repeat, so these guess the next name and shape without a look-up.
	first, next  *packingColumn
	lastShape    int
	shapes       []string
	shapeNumbers map[string]int
}

// Reset empties the packer.
func (p *Packer) Reset() {
	p.spare = p.spare[:0]
	for _, c := range slices.Backward(p.columns) { // so that each path finds its old buffer
		p.spare = append(p.spare, c)
	}
	p.columns = p.columns[:0]
}

// Len returns the number of values that were packed, whole or broken.
func (p *Packer) Len() int {
	if len(p.columns) == 0 {
		return 0
	}
	return p.columns[0].values
}

// Add packs a JSON object and returns a hash that depends on neither spacing, escapes nor
// the order of members. Whatever the outcome, Len grows by one; after an error that value
// is broken and must not be read.
func (p *Packer) Add(text []byte) (hash uint64, err error) {
	if len(p.columns) == 0 {
		p.newColumn(0)
	}
	if !p.start(text) || p.next() != '{' {
		p.columns[0].put(tagLiteral, 0)
		return 0, cmp.Or(p.err, errNotObject)
	}
	p.hasRest = false
	if hash = p.value(p.columns[0], 0); p.hasRest && p.err == nil {
		return hash, fault(text)
	}
	return hash, p.err
}

var errNotObject = errors.New("a record must be a JSON object")

func (p *Packer) newColumn(parent int) *packingColumn {
	c := new(packingColumn)
	if n := len(p.spare); n > 0 {
		c, p.spare = p.spare[n-1], p.spare[:n-1]
	}
	*c = packingColumn{number: len(p.columns), parent: parent, data: c.data[:0]}
	p.columns = append(p.columns, c)
	return c
}

func (c *packingColumn) put(tag, size int) {
	c.data = binary.AppendUvarint(c.data, uint64(size<<tagBits|tag))
	c.values++
}

// value packs the next value into c. It puts one there even if it fails, so that
// the columns stay in step for the records that follow.
func (p *Packer) value(c *packingColumn, depth int) uint64 {
	var data []byte
	tag := tagNumber
	switch first := p.next(); first {
	case '{', '[':
		switch p.at++; {
		case depth >= MaxDepth:
			c.put(tagLiteral, 0)
			p.err = errTooDeep
			return 0
		case first == '{':
			return p.object(c, depth+1)
		}
		return p.list(c, depth+1)
	case 'n':
		p.at += len("null")
		c.put(tagLiteral, 0)
		return 1
	case 'f':
		p.at += len("false")
		c.put(tagLiteral, 1)
		return 2
	case 't':
		p.at += len("true")
		c.put(tagLiteral, 2)
		return 3
	case '"':
		tag = tagText
		data, _ = p.string()
	default:
		data = p.word()
	}
	c.put(tag, len(data))
	// Most values are short, and copying a fixed amount takes no call and no guess of a size.
	if n := len(c.data); len(data) <= 16 && min(cap(data), cap(c.data)-n) >= 16 {
		*(*[16]byte)(c.data[n : n+16]) = [16]byte(data[:16])
		c.data = c.data[:n+len(data)]
	} else {
		c.data = append(c.data, data...)
	}
	return xxh3.Hash(data) + uint64(tag)
}

func (p *Packer) list(c *packingColumn, depth int) (hash uint64) {
	if c.elements == nil {
		c.elements = p.newColumn(c.number)
	}
	length := 0
	for ; p.err == nil && p.next() != ']'; length++ {
		hash = mix(hash, p.value(c.elements, depth))
	}
	p.at++
	c.put(tagList, length)
	return mix(hash, tagList)
}

func (p *Packer) object(c *packingColumn, depth int) (hash uint64) {
	c.objects++
	start, guess := len(p.members), &c.first
	for width := 0; p.err == nil; width++ {
		member := *guess
		if member != nil && strings.HasPrefix(stringOf(p.text[p.at:]), member.lead) {
			p.at += len(member.lead)
		} else if member = p.member(c, width); member == nil {
			break
		} else if member.name != restName {
			*guess = member
		}
		if member.owner == c.objects {
			p.err = errRepeated(member.name)
			break
		}
		member.owner, guess = c.objects, &member.next
		p.members = binary.AppendUvarint(p.members, uint64(member.number))
		if member.name == restName {
			hash += p.rest(member, depth)
		} else {
			hash += mix(member.hash, p.value(member, depth))
		}
	}
	p.at++
	c.put(tagObject, c.shape(p.members[start:]))
	p.members = p.members[:start]
	return mix(hash, tagObject)
}

// rest packs the members that are left of an object.
func (p *Packer) rest(c *packingColumn, depth int) (hash uint64) {
	if p.hasRest = true; c.elements == nil {
		c.elements = p.newColumn(c.number)
	}
	length := 0
	for ; p.err == nil && p.next() != '}'; length += 2 {
		name := p.value(c.elements, depth) - tagText
		hash += mix(name, p.value(c.elements, depth))
	}
	c.put(tagList, length)
	return hash
}

// member takes the name that follows so many others and returns its column, or nil at the
// end of the object. It leaves a name that starts the rest.
func (p *Packer) member(c *packingColumn, width int) *packingColumn {
	start := p.at
	if c.width = max(c.width, width); p.next() == '}' {
		return nil
	}
	name, _ := p.string()
	p.next()
	member, lead := c.members[string(name)], p.text[start:p.at]
	if member == nil && (len(p.columns) >= maxColumns || len(c.members) >= 2*c.width+spareMembers) {
		member, name, p.at = c.members[restName], []byte(restName), start
	}
	if member == nil {
		member = p.newColumn(c.number)
		member.name, member.hash = string(name), xxh3.Hash(name)
		if c.members == nil {
			c.members = map[string]*packingColumn{}
		}
		c.members[member.name] = member
	}
	if member.lead != string(lead) {
		member.lead = string(lead)
	}
	return member
}

// shape returns the number of the shape that has these member columns.
func (c *packingColumn) shape(members []byte) int {
	if c.shapes == nil {
		c.shapeNumbers = map[string]int{}
	} else if c.shapes[c.lastShape] == string(members) {
		return c.lastShape
	}
	number, known := c.shapeNumbers[string(members)]
	if !known {
		number = len(c.shapes)
		c.shapes = append(c.shapes, string(members))
		c.shapeNumbers[c.shapes[number]] = number
	}
	c.lastShape = number
	return number
}

// mix hashes an ordered pair. Stored hashes depend on it, so it is part of the format.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low + a
}

// Records returns the packed values for reading, until the packer is next changed.
func (p *Packer) Records(a *Arena) ([]Value, error) {
	if len(p.columns) == 0 {
		return nil, nil
	}
	columns, err := readDirectory(p.appendDirectory(a.Scratch()), a)
	if err != nil {
		return nil, err
	}
	for i, c := range p.columns {
		columns[i].page = &page{data: c.data}
	}
	return columns[0].all()
}

// AppendPacked appends the records, compressed, as Unpack reads them.
func (p *Packer) AppendPacked(dst []byte) []byte {
	p.scratch = p.appendDirectory(p.scratch[:0])
	dst = AppendPage(dst, p.scratch)
	p.scratch = p.scratch[:0]
	for _, c := range p.columns {
		if len(c.data) >= pageBytes {
			dst = AppendPage(dst, c.data)
		}
	}
	for _, c := range p.columns {
		if len(c.data) < pageBytes {
			p.scratch = append(p.scratch, c.data...)
		}
		if len(p.scratch) >= pageBytes || len(p.scratch) > 0 && c.number == len(p.columns)-1 {
			dst, p.scratch = AppendPage(dst, p.scratch), p.scratch[:0]
		}
	}
	return dst
}
