package expr

import (
	"github.com/paulmach/orb/encoding/wkt"

	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

var (
	takesGeometry = &takes{"a geometry, WKT or GeoJSON", kinds(value.Geometry, value.Text, value.Object), kinds(value.Geometry), direct(value.AsGeometry)}
	takesDegrees  = &takes{"a number", numeric, kinds(value.Float), direct(value.AsFloat)}
)

func init() {
	declare(Geometry,
		Function{
			Name: "geoPoint", Scalar: true, Result: &Type{Known: true, Kind: value.Geometry, Narrow: column.Point},
			Doc:    "The point at a longitude from -180 to 180 and a latitude from -90 to 90. The longitude comes first.",
			Params: []Param{{Name: "longitude", takes: takesDegrees}, {Name: "latitude", takes: takesDegrees}},
			Examples: []Example{
				{`geoPoint(13.4, 52.5)`, `{"type": "Point", "coordinates": [13.4, 52.5]}`},
				{`geoPoint(37.8, -122.4)`, `error: the latitude -122.4 is not from -90 to 90`},
			},
			Run: func(c *Call) (value.Value, error) { return value.OfPoint(c.Args[0].Float(), c.Args[1].Float()) },
		},
		Function{
			Name: "GEOMETRY", Scalar: true, Result: GeometryType,
			Doc: "The geometry that WKT or GeoJSON (text or an object) spells; an empty point is null. " +
				"A coordinate out of range, a third coordinate and a ring that is not closed are errors.",
			Params: []Param{{Name: "value", takes: takesGeometry}},
			Examples: []Example{
				{`GEOMETRY("LINESTRING(0 0, 1 2)")`, `{"type": "LineString", "coordinates": [[0, 0], [1, 2]]}`},
				{`GEOMETRY({"coordinates": [13.4, 52.5], "type": "Point"})`, `{"type": "Point", "coordinates": [13.4, 52.5]}`},
				{`GEOMETRY("POLYGON((0 0, 1 0, 1 1, 0 1))")`, `error: a ring is not closed`},
			},
			Run: func(c *Call) (value.Value, error) { return c.Args[0], nil },
		},
		Function{
			Name: "TO_WKT", Scalar: true, Result: TextType,
			Doc:    "A geometry as well-known text (WKT).",
			Params: []Param{{Name: "geometry", takes: takesGeometry}},
			Examples: []Example{
				{`TO_WKT(geoPoint(13.4, 52.5))`, `"POINT(13.4 52.5)"`},
				{`TO_WKT({"type": "Polygon", "coordinates": []})`, `"POLYGON EMPTY"`},
			},
			Run: func(c *Call) (value.Value, error) {
				return c.Arena.Text(append(c.Arena.Scratch(), wkt.Marshal(c.Args[0].Geometry())...)), nil
			},
		},
	)
}
