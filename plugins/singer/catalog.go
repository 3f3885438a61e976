package singer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/sdk"
)

const (
	maxCatalogBytes = 256 << 20
	shownNames      = 50
)

// object is JSON that belongs to the tap. Its numbers keep their digits.
type object = map[string]any

// decodeObject never quotes the text, which may be secret.
func decodeObject(text []byte, into *object) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	decoder.UseNumber()
	var decoded object
	err := decoder.Decode(&decoded)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d", syntax.Offset)
	}
	if _, more := decoder.Token(); err != nil || decoded == nil || !errors.Is(more, io.EOF) {
		return errors.New("it is not one whole object")
	}
	*into = decoded
	return nil
}

// objects returns the objects of a JSON array.
func objects(array any) (found []object) {
	elements, _ := array.([]any)
	for _, element := range elements {
		if o, ok := element.(object); ok {
			found = append(found, o)
		}
	}
	return found
}

func text(o object, name string) string {
	s, _ := o[name].(string)
	return s
}

func list(names []string) string {
	if slices.Sort(names); len(names) > shownNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shownNames], ", "), len(names)-shownNames)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// choose returns the catalog to pass, if any, and the names that the stream's messages
// may have: taps differ in which they use. The first is the user's.
func (s *source) choose(ctx context.Context, t *tap) (catalog object, names []string, err error) {
	if s.CatalogFlag == "none" {
		return nil, []string{s.Stream}, nil
	}
	if catalog = s.catalog; s.discovers() {
		if catalog, err = discover(ctx, t); err != nil {
			return nil, nil, err
		}
	}
	streams := objects(catalog["streams"])
	chosen, err := s.find(streams)
	if err != nil {
		return nil, nil, err
	}
	if s.discovers() {
		for i, stream := range streams {
			setSelected(stream, i == chosen)
		}
		stream := streams[chosen]
		err = errors.Join(s.selectFields(stream), s.setReplication(stream))
	}
	names = []string{s.Stream}
	for _, key := range []string{"tap_stream_id", "stream", "stream_alias"} {
		if name := text(streams[chosen], key); name != "" {
			names = append(names, name)
		}
	}
	return catalog, names, err
}

func discover(ctx context.Context, t *tap) (catalog object, _ error) {
	var printed []byte
	err := t.run(ctx, []string{"--discover"}, nil, func(stdout io.Reader) (err error) {
		if printed, err = io.ReadAll(io.LimitReader(stdout, maxCatalogBytes+1)); len(printed) > maxCatalogBytes {
			return fmt.Errorf("its catalog is over the limit of %d MiB", maxCatalogBytes>>20)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("in discovery, %w", err)
	}
	// The catalog opens a line, but logs may come before and after it.
	for rest := printed; len(rest) > 0; _, rest, _ = bytes.Cut(rest, []byte("\n")) {
		if rest[0] != '{' {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(rest))
		decoder.UseNumber()
		if catalog = nil; decoder.Decode(&catalog) == nil && catalog["streams"] != nil {
			return catalog, nil
		}
	}
	return nil, t.failure(errors.New(`printed no catalog for --discover; if it has no discovery, set catalog_flag = "none"`))
}

// find looks for the stream by its ID, and then by its name, which need not be unique.
func (s *source) find(streams []object) (int, error) {
	var all, named []string
	found := -1
	for i, stream := range streams {
		id := cmp.Or(text(stream, "tap_stream_id"), text(stream, "stream"))
		if id == s.Stream {
			return i, nil
		}
		if all = append(all, id); text(stream, "stream") == s.Stream {
			found, named = i, append(named, id)
		}
	}
	switch len(named) {
	case 0:
		return 0, sdk.Blame("stream", "the tap has no stream %q; it has %s", s.Stream, list(all))
	case 1:
		return found, nil
	}
	return 0, sdk.Blame("stream", "the tap has several streams named %q; choose one of %s", s.Stream, list(named))
}

// metadata returns a stream's own metadata, and that of its top-level fields.
func metadata(stream object) (own object, fields map[string]object) {
	fields = map[string]object{}
	for _, entry := range objects(stream["metadata"]) {
		values, ok := entry["metadata"].(object)
		switch path, _ := entry["breadcrumb"].([]any); {
		case ok && len(path) == 0:
			own = values
		case ok && len(path) == 2:
			fields[fmt.Sprint(path[1])] = values
		}
	}
	if own == nil {
		own = addMetadata(stream)
	}
	return own, fields
}

func addMetadata(stream object, breadcrumb ...any) object {
	values := object{}
	entries, _ := stream["metadata"].([]any)
	stream["metadata"] = append(entries, object{"breadcrumb": append([]any{}, breadcrumb...), "metadata": values})
	return values
}

func setSelected(stream object, selected bool) {
	own, _ := metadata(stream)
	own["selected"] = selected
	// Taps that are older than metadata look here.
	if schema, ok := stream["schema"].(object); ok {
		schema["selected"] = selected
	}
}

func (s *source) selectFields(stream object) error {
	_, fields := metadata(stream)
	schema, _ := stream["schema"].(object)
	properties, _ := schema["properties"].(object)
	for name := range properties {
		if fields[name] == nil {
			fields[name] = addMetadata(stream, "properties", name)
		}
	}
	var offered []string
	for name, field := range fields {
		wanted := slices.Contains(s.Fields, name) || len(s.Fields) == 0 && field["selected-by-default"] != false
		needed := field["inclusion"] == "automatic" || name == s.ReplicationKey || name == deletedField
		supported := field["inclusion"] != "unsupported"
		if field["selected"] = supported && (wanted || needed); supported {
			offered = append(offered, name)
		}
	}
	for _, name := range s.Fields {
		if !slices.Contains(offered, name) {
			return sdk.Blame("fields", "the stream offers no field %q; it has %s", name, list(offered))
		}
	}
	if s.ReplicationKey != "" && !slices.Contains(offered, s.ReplicationKey) {
		return sdk.Blame("replication_key", "the stream offers no field %q; it has %s", s.ReplicationKey, list(offered))
	}
	return nil
}

// setReplication writes the metadata that the specification names, and the keys of the
// stream itself, which the Meltano SDK reads.
func (s *source) setReplication(stream object) error {
	own, _ := metadata(stream)
	method, forced := s.ReplicationMethod, text(own, "forced-replication-method")
	if s.ReplicationKey != "" {
		method = cmp.Or(method, "INCREMENTAL")
		own["replication-key"], stream["replication_key"] = s.ReplicationKey, s.ReplicationKey
	}
	switch {
	case method != "" && forced != "" && method != forced:
		return sdk.Blame("replication_method", "the tap reads this stream only as %s", forced)
	case method != "":
		own["replication-method"], stream["replication_method"] = method, method
	case own["replication-method"] == nil && own["replication-key"] == nil && stream["replication_key"] == nil:
		// The taps of databases do not run without a method.
		own["replication-method"] = cmp.Or(forced, text(stream, "replication_method"), "FULL_TABLE")
	}
	return nil
}
