package value

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/sdk/column"
)

// edgeNumber spells a number of up to 38 digits, mostly near where a form ends.
func edgeNumber(r *rand.Rand) string {
	var digits string
	switch r.IntN(6) {
	case 0:
		digits = new(big.Int).Add(new(big.Int).Lsh(big.NewInt(1), uint(62+r.IntN(3))), big.NewInt(r.Int64N(21)-10)).String()
	case 1:
		digits = strings.Repeat("9", []int{1, 17, 18, 19, 20, 37, 38}[r.IntN(7)])
	case 2:
		digits = []string{"0", "1", "2", "5", "8", "25", "1024", "3125", "1099511627776"}[r.IntN(9)] + strings.Repeat("0", r.IntN(3)*r.IntN(10))
	default:
		for range []int{1, 2, 3, 5, 9, 10, 17, 18, 19, 20, 36, 37, 38}[r.IntN(13)] {
			digits += string("0123456789005"[r.IntN(13)])
		}
	}
	units, _ := new(big.Int).SetString(digits, 10)
	if r.IntN(3) == 0 {
		units.Neg(units)
	}
	scale := []int{0, 0, 0, 1, 2, 2, 9, 17, 18, 19, 37}[r.IntN(11)]
	return new(big.Rat).SetFrac(units, tenTo(scale).Num()).FloatString(scale)
}

func tenTo(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		power.Inv(power)
	}
	return power
}

func rational(t *testing.T, v Value) *big.Rat {
	t.Helper()
	text, err := AppendJSON(nil, v)
	x, ok := new(big.Rat).SetString(string(text))
	if err != nil || !ok || v.kind != Number || text[0] == '-' && x.Sign() == 0 {
		t.Fatalf("%s is not a well-spelt number: %v", text, err)
	}
	return x
}

// eachPair calls check with the same pairs of numbers in every run.
func eachPair(t *testing.T, n int, check func(r *rand.Rand, a, b Value, x, y *big.Rat)) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := 0; i < n && !t.Failed(); i++ {
		a, b := OfNumberText(edgeNumber(r)), OfNumberText(edgeNumber(r))
		check(r, a, b, rational(t, a), rational(t, b))
	}
}

// fits reports whether 38 digits hold x exactly.
func fits(x *big.Rat) bool {
	places, ends := x.FloatPrec()
	return ends && len(strings.TrimLeft(strings.Replace(x.FloatString(places), ".", "", 1), "-0")) <= column.MaxPrecision
}

func roundRational(x *big.Rat, places int, way Rounding) *big.Rat {
	scaled := new(big.Rat).Mul(x, tenTo(places))
	below := new(big.Rat).SetInt(new(big.Int).Div(scaled.Num(), scaled.Denom()))
	half := new(big.Rat).Sub(scaled, below).Cmp(big.NewRat(1, 2))
	up := map[Rounding]bool{
		Ceiling: true, AwayFromZero: x.Sign() > 0, TowardZero: x.Sign() < 0, HalfAwayFromZero: half > 0 || half == 0 && x.Sign() > 0,
	}[way]
	if up && !scaled.IsInt() {
		below.Add(below, big.NewRat(1, 1))
	}
	return below.Quo(below, tenTo(places))
}

// digitsBeforePoint is negative below 0.1.
func digitsBeforePoint(x *big.Rat) int {
	size, n := new(big.Rat).Abs(x), len(x.Num().String())-len(x.Denom().String())-3
	for size.Cmp(tenTo(n)) >= 0 {
		n++
	}
	return n
}

// approximated is what a quotient is to be: exact, or else rounded.
func approximated(x *big.Rat) *big.Rat {
	if fits(x) {
		return x
	}
	whole := digitsBeforePoint(x)
	return roundRational(x, 18-min(whole, 0), HalfAwayFromZero)
}

// expectExactly wants the result if 38 digits hold it, and else that error.
func expectExactly(t *testing.T, a Value, symbol string, b any, got Value, err error, want *big.Rat) {
	t.Helper()
	if !fits(want) {
		if !errors.Is(err, errTooManyDigits) {
			t.Errorf("%s %s %v = %s, %v; want too many digits", a, symbol, b, got, err)
		}
	} else if err != nil || rational(t, got).Cmp(want) != 0 {
		t.Errorf("%s %s %v = %s, %v; want %s", a, symbol, b, got, err, want.FloatString(60))
	}
}

// expectQuotient wants at least 18 places, for as long as 38 digits hold the whole part.
func expectQuotient(t *testing.T, a Value, symbol string, b any, got Value, err error, exact *big.Rat) {
	t.Helper()
	if want := approximated(exact); want.Sign() == 0 || digitsBeforePoint(want) > column.MaxPrecision {
		expectExactly(t, a, symbol, b, got, err, want)
	} else if err != nil || rational(t, got).Cmp(want) != 0 {
		t.Errorf("%s %s %v = %s, %v; want %s", a, symbol, b, got, err, want.FloatString(60))
	}
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	eachPair(t, 6000, func(_ *rand.Rand, a, b Value, x, y *big.Rat) {
		check := func(symbol string, op func(a, b Value) (Value, error), want *big.Rat) {
			got, err := op(a, b)
			expectExactly(t, a, symbol, b, got, err, want)
		}
		check("+", Add, new(big.Rat).Add(x, y))
		check("-", Subtract, new(big.Rat).Sub(x, y))
		check("*", Multiply, new(big.Rat).Mul(x, y))
		if y.Sign() == 0 {
			_, errDivide := Divide(a, b)
			if _, errModulo := Modulo(a, b); !errors.Is(errDivide, errDivisionByZero) || !errors.Is(errModulo, errDivisionByZero) {
				t.Errorf("dividing %s by %s: %v, %v", a, b, errDivide, errModulo)
			}
			return
		}
		quotient := new(big.Rat).Quo(x, y)
		got, err := Divide(a, b)
		expectQuotient(t, a, "/", b, got, err, quotient)
		check("%", Modulo, new(big.Rat).Sub(x, new(big.Rat).Mul(y, roundRational(quotient, 0, Floor))))
	})
}

func TestWholePowersAgreeWithRationals(t *testing.T) {
	eachPair(t, 3000, func(r *rand.Rand, a, _ Value, x, _ *big.Rat) {
		n, want := r.IntN(20)-4, big.NewRat(1, 1)
		for range max(n, -n) {
			want.Mul(want, x)
		}
		if got, err := Power(a, OfInt(int64(n))); n >= 0 {
			expectExactly(t, a, "^", n, got, err, want)
		} else if x.Sign() != 0 {
			expectQuotient(t, a, "^", n, got, err, want.Inv(want))
		}
	})
}

func TestRootsAreWithinHalfAUnit(t *testing.T) {
	for exponent, degree := range map[string]int{"0.5": 2, "0.25": 4} {
		eachPair(t, 2000/degree/degree, func(_ *rand.Rand, a, _ Value, x, _ *big.Rat) {
			got, err := Power(a, OfNumberText(exponent))
			if (err != nil) != (x.Sign() < 0) {
				t.Fatalf("%s ^ %s: %v", a, exponent, err)
			}
			if x.Sign() <= 0 {
				return
			}
			root := rational(t, got)
			whole := digitsBeforePoint(root)
			half := new(big.Rat).Mul(big.NewRat(1, 2), tenTo(min(whole, 0)-18))
			low, high := new(big.Rat).Sub(root, half), new(big.Rat).Add(root, half)
			for n := degree; n > 1; n /= 2 {
				low.Mul(low, low)
				high.Mul(high, high)
			}
			if low.Cmp(x) > 0 || high.Cmp(x) < 0 {
				t.Errorf("%s ^ %s = %s", a, exponent, got)
			}
		})
	}
}

func TestRoundAgreesWithRationals(t *testing.T) {
	ways := []Rounding{HalfAwayFromZero, AwayFromZero, TowardZero, Ceiling, Floor}
	eachPair(t, 6000, func(r *rand.Rand, a, _ Value, x, _ *big.Rat) {
		places, way := []int{-38, -19, -2, 0, 0, 1, 2, 8, 16, 17, 18, 19, 36, 40}[r.IntN(14)], ways[r.IntN(len(ways))]
		got, err := Round(a, places, way)
		expectExactly(t, a, string(way), places, got, err, roundRational(x, places, way))
	})
}

func TestCompareAgreesWithRationals(t *testing.T) {
	eachPair(t, 3000, func(_ *rand.Rand, a, b Value, x, y *big.Rat) {
		neighbour := new(big.Rat).Add(x, tenTo(-40))
		others := map[Value]*big.Rat{
			b: y, OfText(b.String()): y, OfNumberText(x.FloatString(38)): x, OfNumberText(neighbour.FloatString(40)): neighbour,
		}
		for other, y := range others {
			order, ordered, errOrder := Compare(a, other)
			equal, errEqual := Equal(a, other)
			if errOrder != nil || errEqual != nil || !ordered || order != x.Cmp(y) || equal != (order == 0) {
				t.Errorf("%s and %s: order %d, %v, %v; equal %v, %v", a, other, order, ordered, errOrder, equal, errEqual)
			}
		}
	})
}

func TestDecimalColumnsAgreeWithRationals(t *testing.T) {
	eachPair(t, 6000, func(r *rand.Rand, a, _ Value, x, _ *big.Rat) {
		precision := []int{1, 5, 17, 18, 19, 20, 37, 38, 38}[r.IntN(9)]
		scale := min(precision, []int{0, 2, 2, 9, 17, 18, 19, 38}[r.IntN(8)])
		decimal := column.Type{Kind: column.Decimal, Precision: precision, Scale: scale}
		got, err := FitTo(decimal, new(Arena))(a)
		want := roundRational(x, scale, HalfAwayFromZero)
		units := new(big.Rat).Mul(want, tenTo(scale))
		if new(big.Rat).Abs(units).Cmp(tenTo(precision)) >= 0 {
			if err == nil || !strings.Contains(err.Error(), "too many digits for decimal") {
				t.Errorf("%s as %s = %s, %v; want too many digits", a, decimal, got, err)
			}
		} else if err != nil || got.String() != want.FloatString(scale) || got.Units().BigInt().Cmp(units.Num()) != 0 {
			t.Errorf("%s as %s = %s, %v; want %s", a, decimal, got, err, want.FloatString(scale))
		}
	})
}
