package store

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// FuzzBlock gets past the checksums and the compression, which would stop nearly every change.
func FuzzBlock(f *testing.F) {
	var packer value.Packer
	for _, record := range []string{`{"a":[1,{"b":"c"},[]],"d":null}`, `{"d":1.5e3,"e":{}}`} {
		_, _ = packer.Add([]byte(record))
	}
	sound, _ := decodeBlock(blocksKey("s").number(2), encodeBlock([]Version{{Seq: 1, ID: "x", Origin: "o"}, {Seq: 2, ID: "x", First: 1, Previous: 1}}, packer.AppendPacked(nil)))
	envelopes, rest, _ := value.ReadPage(sound.data, new(value.Arena))
	directory, rest, _ := value.ReadPage(rest, new(value.Arena))
	columns, _, _ := value.ReadPage(rest, new(value.Arena))
	f.Add([]byte{2, 0}, envelopes, directory, columns)
	f.Fuzz(func(t *testing.T, head, envelopes, directory, columns []byte) {
		b, err := decodeBlock(blocksKey("s").number(2), value.AppendPage(value.AppendPage(value.AppendPage(bytes.Clone(head), envelopes), directory), columns))
		if err != nil {
			return
		}
		versions, err := b.appendVersions(nil, new(value.Arena))
		if err == nil && uint64(len(versions)) != b.last-b.first+1 {
			t.Fatalf("%d versions for positions %d to %d", len(versions), b.first, b.last)
		}
		for _, v := range versions {
			_, _ = value.AppendJSON(nil, v.Record)
		}
	})
}

// FuzzBackup changes a backup's entries, which are then compressed as a sound one's are.
func FuzzBackup(f *testing.F) {
	s, err := Open(f.TempDir(), Options{})
	if err != nil {
		f.Fatal(err)
	}
	defer s.Close()
	var backup, entries bytes.Buffer
	if err := add(s, Offer{ID: "1"}); err != nil {
		f.Fatal(err)
	}
	if err := s.Backup(f.Context(), &backup, func(int64, int64) {}); err != nil {
		f.Fatal(err)
	}
	line, _ := backup.ReadBytes('\n')
	_, _ = entries.ReadFrom(s2.NewReader(&backup))
	f.Add(line, entries.Bytes())
	f.Fuzz(func(t *testing.T, line, entries []byte) {
		file := bytes.NewBuffer(bytes.Clone(line))
		compressed := s2.NewWriter(file, s2.WriterConcurrency(1), s2.WriterBlockSize(4<<10))
		_, _ = compressed.Write(entries)
		_ = compressed.Close()
		var last []byte
		_ = readBackup(t.Context(), file, nil, renewID(func(k, sealed []byte) error {
			if _, err := unseal(k, sealed); err != nil || bytes.Compare(last, k) >= 0 {
				t.Fatalf("the key %q was put after %q: %v", k, last, err)
			}
			last = bytes.Clone(k)
			return nil
		}))
	})
}
