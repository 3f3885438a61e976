package value

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// maxJSONBytes bounds one value as JSON. Values share their parts, so a small one can be long.
const maxJSONBytes = 256 << 20

var errJSONTooLong = fmt.Errorf("as JSON the value is longer than the limit of %d MiB", maxJSONBytes>>20)

// AppendJSON appends v as JSON. Numbers keep every digit.
func AppendJSON(dst []byte, v Value) ([]byte, error) {
	return appendJSON(dst, v, len(dst)+maxJSONBytes)
}

// appendJSON fails once dst is longer than limit.
func appendJSON(dst []byte, v Value, limit int) (_ []byte, err error) {
	if len(dst) > limit {
		return dst, errJSONTooLong
	}
	switch v.kind {
	case Null:
		return append(dst, "null"...), nil
	case Text:
		return jsontext.AppendQuote(dst, v.Text())
	case Date, Datetime, Timestamp:
		dst, err = AppendText(append(dst, '"'), v)
		return append(dst, '"'), err
	case Geometry:
		return appendGeoJSON(dst, v)
	case List:
		dst = append(dst, '[')
		for i, element := range v.List() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = appendJSON(dst, element, limit); err != nil {
				return dst, err
			}
		}
		return append(dst, ']'), nil
	case Object:
		dst = append(dst, '{')
		for i, name := range v.Shape().Names {
			if i > 0 {
				dst = append(dst, ',')
			}
			member, err := v.Member(i)
			if err == nil {
				dst, err = jsontext.AppendQuote(dst, name)
			}
			if err == nil {
				dst, err = appendJSON(append(dst, ':'), member, limit)
			}
			if err != nil {
				return dst, err
			}
		}
		return append(dst, '}'), nil
	}
	if v.kind == Number && !v.isSmall() {
		return append(dst, v.Text()...), nil
	}
	return AppendText(dst, v)
}
