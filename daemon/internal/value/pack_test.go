package value

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// randomJSON writes compact JSON in which one path holds values of every kind.
func randomJSON(dice *rand.Rand, depth int, object bool) string {
	kind := dice.IntN(8 - 3*min(depth/4, 1))
	if object {
		kind = 7
	}
	var parts []string
	switch kind {
	case 0:
		return []string{"null", "true", "false"}[dice.IntN(3)]
	case 1, 2:
		return []string{"0", "-0", "0.10", "1e400", "-1.5E-7", "9007199254740993", "123456789012345678901234567890.123456789012"}[dice.IntN(7)]
	case 3, 4:
		return `"` + strings.Repeat([]string{"", "é😀", `\"\\\n\u0000`, "x"}[dice.IntN(4)], dice.IntN(40)) + `"`
	case 5:
		for range dice.IntN(4) {
			parts = append(parts, randomJSON(dice, depth+1, false))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	names := []string{"a", "b", "", `q\"`, fmt.Sprint("key", dice.IntN(300))}
	for _, i := range dice.Perm(len(names))[:dice.IntN(len(names)+1)] {
		parts = append(parts, `"`+names[i]+`":`+randomJSON(dice, depth+1, false))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestPackedRecordsReadBackAsWritten(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	var packer Packer
	for range 20 {
		packer.Reset()
		texts := make([]string, 1+dice.IntN(1500))
		for i := range texts {
			text := randomJSON(dice, 0, true)
			if dice.IntN(10) == 0 { // a broken record must leave its neighbours whole
				if _, err := packer.Add([]byte(text[:dice.IntN(len(text))])); err == nil {
					t.Fatalf("a part of %s was taken", text)
				}
				continue
			}
			if _, err := packer.Add([]byte(text + " ")); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			texts[i] = text
		}
		direct, errDirect := packer.Records(new(Arena))
		unpacked, err := Unpack(packer.AppendPacked(nil), new(Arena))
		if err := errors.Join(errDirect, err); err != nil || len(unpacked) != len(texts) {
			t.Fatalf("%d of %d records: %v", len(unpacked), len(texts), err)
		}
		for _, i := range dice.Perm(len(texts)) {
			for _, record := range []Value{direct[i], unpacked[i]} {
				if got, err := AppendJSON(nil, record); texts[i] != "" && (err != nil || string(got) != texts[i]) {
					t.Fatalf("got %s, %v\nwant %s", got, err, texts[i])
				}
			}
		}
	}
}

func TestNamesThatAreDataTakeFewColumns(t *testing.T) {
	var packer Packer
	var texts []string
	for i, width := range append(slices.Repeat([]int{5}, 100), 2*maxColumns, 1, 500) {
		var members []string
		for j := range width {
			members = append(members, fmt.Sprintf(`"k\"%d.%d":{"n":%d}`, i, j, j))
		}
		text := fmt.Sprintf(`{"stock":{"all":1,%s,"none":0},"id":%d}`, strings.Join(members, ","), i)
		hash, err := packer.Add([]byte(text))
		if err != nil || hash != hashOf(t, text) {
			t.Fatalf("record %d has another hash than it has alone: %v", i, err)
		}
		texts = append(texts, text)
	}
	for _, text := range []string{`{"stock":{"new":1,"new":2}}`, `{"stock":{"all":1,"new":1,"all":2}}`} {
		if _, err := packer.Add([]byte(text)); err == nil || !strings.Contains(err.Error(), "twice") {
			t.Errorf("%s: %v", text, err)
		}
	}
	records, err := Unpack(packer.AppendPacked(nil), new(Arena))
	if err != nil || len(packer.columns) > spareMembers*3 {
		t.Fatalf("%d columns, %v", len(packer.columns), err)
	}
	for i, text := range texts {
		if got := records[i].json(); got != text {
			t.Errorf("got %.200s\nwant %.200s", got, text)
		}
	}
}

func TestAWideRecordHasItsColumnsAlsoAfterANarrowOne(t *testing.T) {
	var packer Packer
	wide := `{"Name":0,"name":1`
	for i := range 1000 {
		wide += fmt.Sprintf(`,"Field %d":%d`, i, i)
	}
	_, errNarrow := packer.Add([]byte(`{"id":1}`))
	_, errWide := packer.Add([]byte(wide + "}"))
	records, err := packer.Records(new(Arena))
	if err := errors.Join(errNarrow, errWide, err); err != nil || len(packer.columns) != 1004 {
		t.Fatalf("%d columns, %v", len(packer.columns), err)
	}
	for round := range 5 { // the later ones use the shape's index
		for name, want := range map[string]int{"Field 7": 9, "field_7": 9, "name": 1, "Name": 0, "field7": -1, "NAME": -1} {
			if got, err := records[1].Shape().Find(name); got != want || (err != nil) != (name == "NAME") {
				t.Errorf("round %d: %s is at %d, %v", round, name, got, err)
			}
		}
	}
}

func TestAPageOfAnySizeReadsBack(t *testing.T) {
	dice := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 100, 70_000, 8 << 20, 17 << 20} {
		data := make([]byte, size)
		_, _ = dice.Read(data[:size/2])
		got, rest, err := ReadPage(append(AppendPage(nil, data), "next"...), new(Arena))
		if err != nil || string(got) != string(data) || string(rest) != "next" {
			t.Errorf("%d bytes came back as %d, before %q: %v", size, len(got), rest, err)
		}
	}
}

func hashOf(t *testing.T, text string) uint64 {
	hash, err := new(Packer).Add([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func TestTheHashSeesContentAndNotLayout(t *testing.T) {
	const record = `{"a":1,"b":["x",{"c":null}]}`
	// Stores keep this hash, so another value for it is another format.
	if got := hashOf(t, record); got != 0x164a2f4d80235fe6 {
		t.Errorf("the hash is %#x", got)
	}
	if hashOf(t, `{ "b": ["\u0078", {"c": null}], "\u0061": 1 }`) != hashOf(t, record) {
		t.Error("spacing, escapes or order changed the hash")
	}
	seen := map[uint64]string{}
	for _, text := range strings.Fields(record + ` {} {"a":1} {"a":"1"} {"a":1.0} {"a":[1]} {"a":[[1]]} {"a":{}} {"a":[]} {"a":null} {"a":""} {"a":false} {"A":1}
		{"a":1,"b":2} {"a":2,"b":1} {"a":[1,2]} {"a":[2,1]} {"a":[[1],2]} {"a":[1,[2]]} {"a":{"b":1}} {"b":{"a":1}} {"a":[null]} {"a":[null,null]}`) {
		if other, taken := seen[hashOf(t, text)]; taken {
			t.Errorf("%s and %s have one hash", text, other)
		}
		seen[hashOf(t, text)] = text
	}
}

func FuzzPack(f *testing.F) {
	f.Add(`{"a":[1,{"b":"c"}],"d":null}`)
	f.Add(" {\t\"a\\\\\" :\r\n[ -1.0e1 , true,false ] , \"\\u0062\\\"\": {\"\":\"]}\\/,:\" } } ")
	f.Fuzz(func(t *testing.T, text string) {
		var packer Packer
		_, err := packer.Add([]byte(text))
		if err != nil {
			if jsontext.Value(text).IsValid() && !errors.Is(err, errNotObject) && !errors.Is(err, errTooDeep) {
				t.Fatalf("it is valid: %v", err)
			}
			return
		}
		// The strict library writes the same text again, without its spaces and needless escapes.
		want := jsontext.Value(text)
		errWant := want.Format()
		parsed, errParsed := ParseJSON(text)
		records, err := Unpack(packer.AppendPacked(nil), new(Arena))
		if err := errors.Join(errWant, errParsed, err); err != nil || records[0].json() != string(want) || parsed.json() != string(want) {
			t.Fatalf("%v, %v, want %s: %v", records, parsed, want, err)
		}
	})
}

func TestDamagedRecordsNeverPanic(t *testing.T) {
	dice := rand.New(rand.NewPCG(2, 2))
	var packer Packer
	for range 20 {
		if _, err := packer.Add([]byte(randomJSON(dice, 0, true))); err != nil {
			t.Fatal(err)
		}
	}
	packed, noticed := packer.AppendPacked(nil), 0
	for at := range packed {
		damaged := append([]byte(nil), packed...)
		damaged[at] ^= 1 << dice.IntN(8)
		records, err := Unpack(damaged, new(Arena))
		if err == nil {
			_, err = AppendJSON(nil, OfList(records))
		}
		if errors.Is(err, ErrDamaged) {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}
