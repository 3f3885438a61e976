package value

import (
	"strings"
	"testing"
)

func TestJSONReadsBackAsWritten(t *testing.T) {
	var reader JSONReader
	for _, text := range []string{
		`null`, `-0`, `1.10`, `1e400`, `123456789012345678901234567890123456789012345`, `"a\"\né"`, `[]`, `{}`, `{"b":[true,{"a":[]},""],"":false}`,
	} {
		v, errRead := reader.Read(new(Arena), " "+text+"\n")
		if got, err := AppendJSON(nil, v); errRead != nil || err != nil || string(got) != text {
			t.Errorf("%s = %s, %v, %v", text, got, errRead, err)
		}
	}
}

func TestBadJSONNamesItsFault(t *testing.T) {
	var reader JSONReader
	for text, part := range map[string]string{
		``: "ends before", `{"a":`: "ends before", `[1`: "ends before", `1 2`: "more text", `[1,]`: "byte", `[1}`: "byte", `{1:2}`: "byte", `]`: "byte",
		`"\ud800"`: "surrogate", `{"\ud800":1}`: "surrogate", "\"\t\"": "byte 2", "{}\x00": "more text", `"\x"`: "escape", `01`: "more text", `[1.]`: "byte",
		`{"a":1,"a":2}`: "twice", "\"\xff\"": "UTF-8", strings.Repeat("[", 20000): "nested deeper",
		strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1): "nested deeper",
	} {
		if _, err := reader.Read(new(Arena), text); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.20s: %v; want an error with %q", text, err, part)
		}
	}
}
