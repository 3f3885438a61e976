package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// This file is ALLOCATE.

// A share is one part of an allocation, in units of its last place.
type share struct {
	position      int
	weight        apd.Decimal
	units, spared apd.BigInt
}

func allocate(c *Call) (value.Value, error) {
	weights, places := c.Args[1].List(), c.Int(2)
	total, err := unitsToAllocate(c.Args[0], places)
	if err == nil && len(weights) == 0 && !total.IsZero() {
		err = fmt.Errorf("there are no weights to share %s among", c.Args[0])
	}
	if err == nil {
		err = spend(c.Arena, 256*len(weights))
	}
	if err != nil {
		return value.Value{}, err
	}
	buffer := stateOf[[]share](c)
	*buffer = slices.Grow((*buffer)[:0], len(weights))[:len(weights)]
	shares := *buffer
	sum, err := weigh(shares, weights)
	if err != nil {
		return value.Value{}, err
	}
	var left, exact apd.BigInt
	left.Set(&total.Coeff)
	for i := range shares {
		s := &shares[i]
		s.units.QuoRem(exact.Mul(&total.Coeff, &s.weight.Coeff), sum, &s.spared)
		left.Sub(&left, &s.units)
	}
	slices.SortFunc(shares, func(a, b share) int { return cmp.Or(b.spared.Cmp(&a.spared), a.position-b.position) })
	results := c.Arena.Values(len(shares))
	for i := 0; i < len(shares) && err == nil; i++ {
		if total.Coeff.Set(&shares[i].units); int64(i) < left.Int64() {
			total.Coeff.Add(&total.Coeff, apd.NewBigInt(1))
		}
		results[shares[i].position], err = value.OfDecimal(new(apd.Decimal).Set(total), false)
	}
	return value.OfList(results), err
}

// unitsToAllocate returns the total with exactly this many places.
func unitsToAllocate(total value.Value, places int64) (*apd.Decimal, error) {
	if places < -column.MaxPrecision || places > column.MaxPrecision {
		return nil, fmt.Errorf("numbers hold %d digits, so not %d places", column.MaxPrecision, places)
	}
	d, err := total.Decimal()
	if err != nil {
		return nil, err
	}
	if d.Reduce(d); int64(d.Exponent) < -places && !d.IsZero() {
		return nil, fmt.Errorf("shares with %d places cannot add up to %s; use ROUND on the total", places, total)
	}
	lowerExponent(d, int32(-places))
	return d, nil
}

// weigh gives the shares their weights as whole numbers at one scale, and returns their sum.
func weigh(shares []share, weights []value.Value) (*apd.BigInt, error) {
	var exponent int32
	for i, v := range weights {
		v, err := value.AsDecimal(v)
		if err != nil {
			return nil, err
		}
		if v.IsNull() {
			v = value.OfInt(0)
		}
		if v.Sign() < 0 {
			return nil, fmt.Errorf("the weight %s is negative", v)
		}
		d, err := v.Decimal()
		if err != nil {
			return nil, err
		}
		shares[i], exponent = share{position: i}, min(exponent, d.Exponent)
		shares[i].weight.Set(d)
	}
	sum := new(apd.BigInt)
	for i := range shares {
		lowerExponent(&shares[i].weight, exponent)
		sum.Add(sum, &shares[i].weight.Coeff)
	}
	if sum.Sign() == 0 {
		for i := range shares {
			shares[i].weight.SetInt64(1)
		}
		sum.SetInt64(int64(len(shares)))
	}
	return sum, nil
}

// lowerExponent writes d with more places.
func lowerExponent(d *apd.Decimal, exponent int32) {
	for ten := apd.NewBigInt(10); d.Exponent > exponent; d.Exponent-- {
		d.Coeff.Mul(&d.Coeff, ten)
	}
	d.Exponent = exponent
}
