package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise-data/reprise/sdk/column"
)

// The operations of this file take numbers, floats and text that reads as a
// number. Null or blank text gives null, and a float makes the result a float.

var errDivisionByZero = errors.New("division by zero; use SAFE_DIVIDE if null is the right answer")

// exact never rounds; the bounds on its operands bound its results.
var exact = apd.BaseContext

// Add returns a + b.
func Add(a, b Value) (Value, error) {
	if x, y, scale, ok := align(a, b); ok {
		if sum := x + y; (sum > x) == (y > 0) {
			return Value{kind: Number, n: sum, aux: uint8(scale) | (a.aux|b.aux)&rounded}, nil
		}
	}
	return compute(a, b, Add, func(x, y float64) float64 { return x + y }, exact.Add)
}

// Subtract returns a - b.
func Subtract(a, b Value) (Value, error) {
	if x, y, scale, ok := align(a, b); ok {
		if rest := x - y; (rest < x) == (y > 0) {
			return Value{kind: Number, n: rest, aux: uint8(scale) | (a.aux|b.aux)&rounded}, nil
		}
	}
	return compute(a, b, Subtract, func(x, y float64) float64 { return x - y }, exact.Sub)
}

// Multiply returns a × b.
func Multiply(a, b Value) (Value, error) {
	if scale := a.scale() + b.scale(); a.isSmall() && b.isSmall() && scale <= smallDigits {
		if product, ok := multiply(a.n, b.n); ok {
			return Value{kind: Number, n: product, aux: uint8(scale) | (a.aux|b.aux)&rounded}, nil
		}
	}
	return compute(a, b, Multiply, func(x, y float64) float64 { return x * y }, exact.Mul)
}

// Divide returns a / b: exact if 38 digits hold it, else rounded as approximate does.
func Divide(a, b Value) (Value, error) {
	if b.kind.IsNumeric() && b.Sign() == 0 && a.kind.IsNumeric() {
		return Value{}, errDivisionByZero
	}
	if x, y, _, ok := align(a, b); ok {
		if quotient, ok := divideSmall(x, y); ok {
			return quotient.roundedIf((a.aux|b.aux)&rounded != 0), nil
		}
	}
	return compute(a, b, Divide, func(x, y float64) float64 { return x / y }, func(d, x, y *apd.Decimal) (apd.Condition, error) {
		condition, err := spare.Quo(d, x, y)
		if err != nil {
			return 0, err
		}
		return approximate(d, condition)
	})
}

// divideSmall divides in machine words, unless the quotient ends only after many places.
func divideSmall(x, y int64) (Value, bool) {
	dividend, divisor, negative := magnitude(x), magnitude(y), (x < 0) != (y < 0)
	odd := divisor >> bits.TrailingZeros64(divisor)
	for odd%5 == 0 {
		odd /= 5
	}
	if dividend%odd == 0 { // a divisor of only twos and fives is left, so the quotient ends
		for scale, ok := 0, x != math.MinInt64; ok && scale <= smallDigits; scale++ {
			if x%y == 0 {
				return small(x/y, scale), true
			}
			x, ok = multiply(x, 10)
		}
		return Value{}, false
	}
	whole, rest, zeros := dividend/divisor, dividend%divisor, 0
	for ; whole == 0 && rest <= divisor/10; zeros++ {
		rest *= 10
	}
	const one = 1e18
	high, low := bits.Mul64(rest, one)
	fraction, rest := bits.Div64(high, low, divisor)
	if rest >= divisor-rest {
		fraction++
	}
	if fraction == one {
		return Value{}, false
	}
	text := make([]byte, 0, 64)
	if negative {
		text = append(text, '-')
	}
	text = strconv.AppendUint(text, whole, 10)
	point := len(text)
	text = append(text, "0000000000000000000"[:zeros]...)
	text = strconv.AppendUint(text, one+fraction, 10) // its leading 1 keeps the zeros that follow
	text[point+zeros] = '0'
	text[point] = '.'
	text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	return OfNumberText(string(text)).roundedIf(true), true
}

// Modulo returns the remainder of a / b, with the sign of b.
func Modulo(a, b Value) (Value, error) {
	if b.kind.IsNumeric() && b.Sign() == 0 && a.kind.IsNumeric() {
		return Value{}, errDivisionByZero
	}
	if x, y, scale, ok := align(a, b); ok {
		rest := x % y
		if rest != 0 && (rest < 0) != (y < 0) {
			rest += y
		}
		return Value{kind: Number, n: rest, aux: uint8(scale) | (a.aux|b.aux)&rounded}, nil
	}
	floats := func(x, y float64) float64 {
		rest := math.Mod(x, y)
		if rest != 0 && (rest < 0) != (y < 0) {
			rest += y
		}
		return rest
	}
	return compute(a, b, Modulo, floats, func(d, x, y *apd.Decimal) (apd.Condition, error) {
		condition, err := digits(4*maxExponent).Rem(d, x, y)
		if err != nil || d.IsZero() || d.Negative == y.Negative {
			return condition, err
		}
		return exact.Add(d, d, y)
	})
}

// Power returns a ^ b. A whole, positive b gives an exact result or an error.
func Power(a, b Value) (Value, error) {
	if a.isSmall() && b.isSmall() && b.aux == 0 && b.n >= 0 && b.n <= 8 {
		power, err := OfInt(1), error(nil)
		for i := int64(0); i < b.n && err == nil; i++ {
			power, err = Multiply(power, a)
		}
		return power, err
	}
	inexact := a.kind == Number && a.aux&rounded != 0
	return compute(a, b, Power, math.Pow, func(d, x, y *apd.Decimal) (apd.Condition, error) {
		x.Reduce(x)
		y.Reduce(y)
		whole := y.Exponent >= 0
		switch {
		case y.IsZero():
			d.SetInt64(1)
			return 0, nil
		case x.IsZero() && y.Negative:
			return 0, errDivisionByZero
		case x.Negative && !whole:
			return 0, errors.New("a negative number has no fractional power")
		case x.IsZero() || x.Cmp(apd.New(1, 0)) == 0:
			d.Set(x)
			return 0, nil
		case wholeDigits(y) > 6:
			return 0, errTooManyDigits
		case y.Cmp(apd.New(5, -1)) == 0:
			return approximate(d, squareRoot(d, x))
		}
		condition, err := precisionOfPower(x, y, whole).Pow(d, x, y)
		if err == nil {
			condition, err = approximate(d, condition)
		}
		if err != nil || whole && !y.Negative && condition.Inexact() && !inexact {
			return 0, errTooManyDigits
		}
		return condition, nil
	})
}

// precisionOfPower has only a few digits to spare for a fractional power, whose time
// grows quickly with them. It is never exact, and a float tells its size.
func precisionOfPower(x, y *apd.Decimal, whole bool) *apd.Context {
	base, _ := x.Float64()
	exponent, _ := y.Float64()
	if size := exponent * math.Log10(base); !whole && math.Abs(size) < column.MaxPrecision {
		return spare.WithPrecision(uint32(max(size, 0)) + smallDigits + 7)
	}
	return spare
}

// squareRoot is many times faster than apd's, as it works on whole numbers. It cuts
// the root off a digit or two after those that approximate keeps.
func squareRoot(d, x *apd.Decimal) apd.Condition {
	wanted := max(wholeDigits(x), 0)/2 + smallDigits + 2
	shift := max(2*wanted-int(x.NumDigits()), 0)
	shift += (int(x.Exponent) - shift) & 1
	var square, again apd.BigInt
	square.Set(&x.Coeff)
	for left := shift; left > 0; left -= smallDigits {
		square.Mul(&square, again.SetInt64(powersOfTen[min(left, smallDigits)]))
	}
	wholeRoot(&d.Coeff, &square)
	d.Exponent = (x.Exponent - int32(shift)) / 2
	if again.Mul(&d.Coeff, &d.Coeff).Cmp(&square) != 0 {
		return apd.Inexact
	}
	return 0
}

// wholeRoot is big.Int's Sqrt, but Newton's method starts from a float's root.
func wholeRoot(root, square *apd.BigInt) {
	dropped := uint(max(square.BitLen()-62, 0)+1) &^ 1
	var next apd.BigInt
	estimate := math.Sqrt(float64(next.Rsh(square, dropped).Int64() + 1))
	root.Rsh(root.Lsh(root.SetInt64(int64(estimate*(1<<20))+2), dropped/2), 20)
	for root.Add(root, apd.NewBigInt(1)); ; root.Set(&next) { // from above, it falls to the root
		if next.Rsh(next.Add(next.Quo(square, root), root), 1).Cmp(root) >= 0 {
			return
		}
	}
}

// approximate takes a d that was computed with digits to spare. If 38 digits do not
// hold it, it is rounded to 18 places, or to 18 significant digits if it is small.
func approximate(d *apd.Decimal, condition apd.Condition) (_ apd.Condition, err error) {
	if !condition.Inexact() {
		d.Reduce(d)
	}
	if condition.Inexact() || d.NumDigits() > column.MaxPrecision {
		condition |= apd.Inexact
		_, err = digits(max(wholeDigits(d), 0)+smallDigits).Round(d, d)
		d.Reduce(d)
	}
	return condition, err
}

// spare cuts digits off, so that rounding its results is not rounding twice.
var spare = func() *apd.Context {
	context := digits(column.MaxPrecision + smallDigits + 4)
	context.Rounding = apd.RoundDown
	return context
}()

// compute is the slow path of every operation.
func compute(a, b Value, again func(a, b Value) (Value, error), floats func(x, y float64) float64,
	decimals func(d, x, y *apd.Decimal) (apd.Condition, error)) (Value, error) {
	if !a.kind.IsNumeric() || !b.kind.IsNumeric() {
		x, errX := AsNumber(a)
		y, errY := AsNumber(b)
		if err := cmp.Or(errX, errY); err != nil || x.kind == Null || y.kind == Null {
			return Value{}, err
		}
		return again(x, y)
	}
	if a.kind == Float || b.kind == Float {
		x, errX := a.Float64()
		y, errY := b.Float64()
		if err := cmp.Or(errX, errY); err != nil {
			return Value{}, err
		}
		return OfFloat(floats(x, y))
	}
	x, errX := a.Decimal()
	y, errY := b.Decimal()
	if err := cmp.Or(errX, errY); err != nil {
		return Value{}, err
	}
	var d apd.Decimal
	condition, err := decimals(&d, x, y)
	if err == nil {
		var result Value
		if result, err = OfDecimal(&d, condition.Inexact() || (a.aux|b.aux)&rounded != 0); err == nil {
			return result, nil
		}
	}
	return Value{}, fmt.Errorf("computing with %s and %s: %w", a, b, err)
}
