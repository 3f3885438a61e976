package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/cockroachdb/apd/v3"

	"github.com/reprise-data/reprise/sdk/column"
)

// A Number has one of two forms. A small one is n × 10^-scale, and its arithmetic
// is a few machine instructions. A wide one is its own text, as JSON spells it, and
// is computed with apd.
const (
	scaleMask = 0x1f
	wide      = 0x20
	rounded   = 0x40 // it comes from an inexact division, so it may be rounded again

	smallDigits = 18
	// maxExponent bounds the work that one number can cause, and covers every float.
	maxExponent = 1000
)

var powersOfTen = func() (powers [smallDigits + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

var errTooManyDigits = fmt.Errorf("the result has more than %d digits; use ROUND on its parts, or FLOAT", column.MaxPrecision)

// OfInt returns a whole number.
func OfInt(n int64) Value { return Value{kind: Number, n: n} }

func small(units int64, scale int) Value { return Value{kind: Number, n: units, aux: uint8(scale)} }

func (v Value) isSmall() bool { return v.kind == Number && v.aux&wide == 0 }
func (v Value) scale() int    { return int(v.aux & scaleMask) }

// OfNumberText returns the number that valid JSON spells as text. It keeps every
// digit, and may keep text.
func OfNumberText(text string) Value {
	if v, ok := parseSmall(text); ok && (v.n != 0 || text[0] != '-') {
		return v
	}
	return Value{kind: Number, aux: wide, ptr: unsafe.Pointer(unsafe.StringData(text)), n: int64(len(text))}
}

// parseSmall reads -123.45, with few enough digits for the small form.
func parseSmall(text string) (Value, bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > smallDigits+2 {
		return Value{}, false
	}
	var units int64
	scale := 0
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 && units < math.MaxInt64/10 {
			units = units*10 + int64(digit)
		} else if digits[i] == '.' && scale == 0 && i > 0 && i < len(digits)-1 {
			scale = len(digits) - 1 - i
		} else {
			return Value{}, false
		}
	}
	if len(digits) < len(text) {
		units = -units
	}
	return small(units, scale), true
}

// Decimal returns a Number, or a Float's shortest digits, for computing with apd.
func (v Value) Decimal() (*apd.Decimal, error) {
	if v.isSmall() {
		return apd.New(v.n, -int32(v.scale())), nil
	}
	if v.kind == Float {
		return new(apd.Decimal).SetFloat64(v.Float())
	}
	if v.n <= 2*maxExponent {
		d, _, err := apd.NewFromString(v.Text())
		if err == nil && d.Exponent >= -maxExponent && wholeDigits(d) <= maxExponent {
			return d, nil
		}
	}
	return nil, fmt.Errorf("%s is too large or too small to compute with: numbers hold %d digits", v, column.MaxPrecision)
}

// AsDecimal returns a number, or text that reads as one, as a Number of at most 38
// digits. Null and blank text give null.
func AsDecimal(v Value) (Value, error) {
	v, err := AsNumber(v)
	if err != nil || v.kind == Null || v.isSmall() {
		return v, err
	}
	d, err := v.Decimal()
	if err != nil {
		return Value{}, err
	}
	return OfDecimal(d, v.aux&rounded != 0)
}

// wholeDigits counts the digits before the point; it is negative below 0.1.
func wholeDigits(d *apd.Decimal) int { return int(d.NumDigits()) + int(d.Exponent) }

// OfDecimal returns d, which it may change, as a Number. More than 38 digits are an
// error unless d is inexact anyway, and then it keeps at least 18 places.
func OfDecimal(d *apd.Decimal, inexact bool) (Value, error) {
	if d.IsZero() {
		d.Negative, d.Exponent = false, max(min(d.Exponent, 0), -column.MaxPrecision)
	}
	if units := d.Coeff.Int64(); d.Coeff.IsInt64() && d.Exponent <= 0 && d.Exponent >= -smallDigits {
		if d.Negative {
			units = -units
		}
		return small(units, int(-d.Exponent)).roundedIf(inexact), nil
	}
	if d.NumDigits() > column.MaxPrecision {
		kept := column.MaxPrecision
		if inexact {
			kept = max(kept, wholeDigits(d)+smallDigits)
		}
		condition, err := digits(kept).Round(d, d)
		if err != nil || condition.Inexact() && !inexact {
			return Value{}, errTooManyDigits
		}
	}
	if wholeDigits(d) > column.MaxPrecision || d.Exponent < -maxExponent {
		return Value{}, errTooManyDigits
	}
	var buffer [64]byte
	return OfNumberText(string(d.Append(buffer[:0], 'f'))).roundedIf(inexact), nil
}

func (v Value) roundedIf(inexact bool) Value {
	if inexact {
		v.aux |= rounded
	}
	return v
}

// digits returns a context that rounds half away from zero to this many digits.
func digits(n int) *apd.Context {
	context := apd.BaseContext.WithPrecision(uint32(n))
	context.Rounding = apd.RoundHalfUp
	return context
}

// Int returns a Number or a Float that is whole and fits 64 bits.
func (v Value) Int() (int64, error) {
	if v.isSmall() && v.scale() == 0 {
		return v.n, nil
	}
	if v.isSmall() && v.n%powersOfTen[v.scale()] == 0 {
		return v.n / powersOfTen[v.scale()], nil
	}
	d, err := v.Decimal()
	if err != nil {
		return 0, err
	}
	if d.Reduce(d); d.Exponent < 0 {
		return 0, fmt.Errorf("%s is not a whole number; use ROUND or INT", v)
	}
	n, err := d.Int64()
	if err != nil {
		return 0, fmt.Errorf("%s does not fit a 64-bit integer", v)
	}
	return n, nil
}

// Float64 returns the float nearest to a Number or a Float.
func (v Value) Float64() (float64, error) {
	switch {
	case v.kind == Float:
		return v.Float(), nil
	case v.isSmall() && magnitude(v.n) < 1<<53:
		return float64(v.n) / float64(powersOfTen[v.scale()]), nil // both exact, so rounded once
	}
	f, err := strconv.ParseFloat(v.numberText(), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large for a float", v)
	}
	return f, nil
}

// numberText spells a Number or a Float as JSON does.
func (v Value) numberText() string {
	if v.kind == Number && !v.isSmall() {
		return v.Text()
	}
	text, _ := AppendText(nil, v) // only a wide number can fail
	return stringOf(text)
}

// Units returns a Number that Fit has given its column's scale, without its point.
func (v Value) Units() decimal128.Num {
	if v.isSmall() {
		return decimal128.FromI64(v.n)
	}
	units, _ := new(big.Int).SetString(strings.Replace(v.Text(), ".", "", 1), 10)
	return decimal128.FromBigInt(units)
}

// Sign returns -1, 0 or 1 for a Number or a Float.
func (v Value) Sign() int {
	switch {
	case v.kind == Float && v.Float() == 0, v.isSmall() && v.n == 0:
		return 0
	case v.kind == Float, v.isSmall():
		return int(v.n>>63) | 1
	}
	if rest := strings.TrimLeft(v.Text(), "-0."); rest == "" || rest[0] == 'e' || rest[0] == 'E' {
		return 0
	}
	if v.Text()[0] == '-' {
		return -1
	}
	return 1
}

// Rounding says which way Round goes.
type Rounding = apd.Rounder

// The ways to round.
const (
	HalfAwayFromZero = apd.RoundHalfUp
	AwayFromZero     = apd.RoundUp
	TowardZero       = apd.RoundDown
	Ceiling          = apd.RoundCeiling
	Floor            = apd.RoundFloor
)

// Round returns a Number or a Float with at most this many places, which may be negative.
func Round(v Value, places int, way Rounding) (Value, error) {
	if v.kind == Number && !v.isSmall() && places >= 0 && places < smallDigits {
		v = shorten(v, places)
	}
	if v.isSmall() && places >= 0 {
		if v.scale() <= places {
			return small(v.n, v.scale()), nil
		}
		unit := powersOfTen[v.scale()-places]
		units, rest := v.n/unit, v.n%unit
		if rest != 0 && roundsAway(way, v.n < 0, 2*magnitude(rest) >= uint64(unit)) {
			units += v.n>>63 | 1
		}
		return small(units, places), nil
	}
	if places < -column.MaxPrecision {
		return Value{}, errors.New("cannot round to more than 38 digits before the point")
	}
	d, err := v.Decimal()
	if err != nil {
		return Value{}, err
	}
	if cut := -int64(d.Exponent) - int64(min(places, maxExponent)); cut > 0 {
		var unit, rest apd.BigInt
		unit.Exp(apd.NewBigInt(10), apd.NewBigInt(cut), nil)
		d.Coeff.QuoRem(&d.Coeff, &unit, &rest)
		if rest.Sign() != 0 && roundsAway(way, d.Negative, rest.Lsh(&rest, 1).Cmp(&unit) >= 0) {
			d.Coeff.Add(&d.Coeff, apd.NewBigInt(1))
		}
		d.Exponent = int32(-places)
	}
	if v.kind == Float {
		d.Negative = d.Negative && !d.IsZero()
		f, _ := d.Float64() // too large is infinite, which OfFloat refuses
		return OfFloat(f)
	}
	return OfDecimal(d, v.aux&rounded != 0 && d.NumDigits() > column.MaxPrecision)
}

// shorten returns a small number that rounds to these places as the wide v does, if
// there is one, and else v. It makes rounding a quotient cheap.
func shorten(v Value, places int) Value {
	text := v.Text()
	point := strings.IndexByte(text, '.')
	end := point + 1 + places + 1
	if point < 0 || end > len(text) || strings.IndexByte(text, 'e') >= 0 || strings.IndexByte(text, 'E') >= 0 {
		return v
	}
	short, ok := parseSmall(text[:end])
	if !ok {
		return v
	}
	// Past a first digit of 0, all that counts is whether any other follows.
	if short.n%10 == 0 && strings.TrimRight(text[end:], "0") != "" {
		short.n += int64(v.Sign())
	}
	return short
}

func roundsAway(way Rounding, negative, halfOrMore bool) bool {
	switch way {
	case HalfAwayFromZero:
		return halfOrMore
	case Ceiling:
		return !negative
	case Floor:
		return negative
	}
	return way == AwayFromZero
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// multiply returns a × b, if it fits.
func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// align returns the units of two small numbers at one scale, if they fit.
func align(a, b Value) (x, y int64, scale int, ok bool) {
	if !a.isSmall() || !b.isSmall() {
		return 0, 0, 0, false
	}
	if a.scale() >= b.scale() {
		y, ok = multiply(b.n, powersOfTen[a.scale()-b.scale()])
		return a.n, y, a.scale(), ok
	}
	x, ok = multiply(a.n, powersOfTen[b.scale()-a.scale()])
	return x, b.n, b.scale(), ok
}
