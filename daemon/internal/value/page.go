package value

import (
	"encoding/binary"
	"slices"

	"github.com/minio/minlz"
)

const (
	pageHeader   = 8 // the compressed size and the plain one
	maxPageBytes = 256 << 20
)

// AppendPage appends data compressed, as ReadPage reads it. MinLZ makes columns smaller
// than zstd's fastest level does, in half the time.
func AppendPage(dst, data []byte) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, pageHeader)...)
	for part := range slices.Chunk(data, minlz.MaxBlockSize) {
		at := len(dst)
		dst, _ = minlz.AppendEncoded(append(dst, 0, 0, 0, 0), part, minlz.LevelSuperFastSIMD) // it fails only past the largest size
		binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-pageHeader))
	binary.LittleEndian.PutUint32(dst[start+4:], uint32(len(data)))
	return dst
}

// ReadPage decompresses the page at the start of src into the arena.
func ReadPage(src []byte, a *Arena) (data, rest []byte, err error) {
	p, rest, err := cutPage(src)
	if err == nil {
		data, err = p.read(a)
	}
	return data, rest, err
}

// A page is decompressed when one of its columns is first read.
type page struct {
	compressed []byte
	size       int
	data       []byte
}

func cutPage(src []byte) (p *page, rest []byte, err error) {
	in := Cursor{Rest: src}
	compressed, size := in.fixed(), in.fixed()
	if p = (&page{compressed: in.Take(compressed), size: int(size)}); in.Damaged || size > maxPageBytes {
		return nil, nil, ErrDamaged
	}
	return p, in.Rest, nil
}

func (p *page) read(a *Arena) ([]byte, error) {
	if p.data != nil {
		return p.data, nil
	}
	data, in := a.Bytes(p.size), Cursor{Rest: p.compressed}
	for part := range slices.Chunk(data, minlz.MaxBlockSize) {
		block := in.Take(in.fixed())
		if size, err := minlz.DecodedLen(block); err != nil || size != len(part) {
			return nil, ErrDamaged
		}
		if _, err := minlz.Decode(part, block); err != nil {
			return nil, ErrDamaged
		}
	}
	p.data = data
	return data, nil
}
