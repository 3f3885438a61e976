package expr

import (
	"fmt"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Call is one place where a function is called, and what Run works with.
type Call struct {
	// Args are the arguments that were written, converted for their parameters.
	// Lazy ones are null here.
	Args  []value.Value
	Arena *value.Arena
	// State is for Run to keep buffers and caches from call to call.
	State any

	function *Function
	args     []argument
	varying  []*argument // those that each call evaluates: neither lazy, nor converted while compiling
	tails    *tails
	bound    []value.Value // the lambda's names
	relayed  bool          // the error at hand is an argument's, not the function's
}

type argument struct {
	Param
	value    *value.Value // in Args
	eval     Eval
	asIs     kindSet // the kinds that go to Run as they are
	constant bool
	prepared any
	cache    map[string]any // of what was prepared from texts that are not constant
	index    *listIndex     // of a list that is searched, for as long as it stays the same
}

// Int returns an integer argument that is not null.
func (c *Call) Int(i int) int64 { return wholeOf(c.Args[i]) }

// Prepared returns what a prepared parameter made of an argument that is not null.
func (c *Call) Prepared(i int) any { return c.args[i].prepared }

// Eval evaluates and converts a lazy argument.
func (c *Call) Eval(i int) (value.Value, error) {
	v, err := c.args[i].eval()
	if c.relayed = err != nil; c.relayed {
		return v, err
	}
	return c.args[i].convert(c.Arena, v)
}

// Apply evaluates the lambda for these values of its names.
func (c *Call) Apply(values ...value.Value) (value.Value, error) {
	// Each turn counts against the record's limit, so that nested loops end too.
	if err := spend(c.Arena, 8); err != nil {
		return value.Value{}, err
	}
	copy(c.bound, values)
	v, err := c.args[0].eval()
	c.relayed = err != nil
	return v, err
}

func (arg *argument) convert(arena *value.Arena, v value.Value) (_ value.Value, err error) {
	if arg.takes == nil || arg.isNested {
		return v, nil
	}
	if v, err = arg.takes.convert(arena, v); err != nil || arg.prepare == nil || v.IsNull() {
		return v, err
	}
	prepared, known := arg.cache[v.Text()]
	if !known {
		text := strings.Clone(v.Text())
		if prepared, err = arg.prepare(text); err != nil {
			return v, err
		}
		if len(arg.cache) == 0 || len(arg.cache) >= 256 {
			arg.cache = map[string]any{}
		}
		arg.cache[text] = prepared
	}
	arg.prepared = prepared
	return v, nil
}

// plan does, while compiling, what would be the same for every call, and returns the rest.
func (c *Call) plan() Eval {
	f := c.function
	for i := range c.args {
		arg := &c.args[i]
		if arg.value, arg.asIs = &c.Args[i], f.asIs(i); arg.isLazy {
			continue
		}
		if arg.constant && arg.isSearched {
			arg.index = new(listIndex)
		}
		if !arg.constant || !arg.settle(c.Arena) {
			c.varying = append(c.varying, arg)
		}
	}
	return func() (v value.Value, err error) {
		ready := true
		for _, arg := range c.varying {
			if v, err = arg.eval(); err != nil {
				return value.Value{}, err
			}
			*arg.value, ready = v, ready && arg.asIs.has(v.Kind())
		}
		if c.relayed = false; ready {
			v, err = f.Run(c)
		} else {
			v, err = c.run()
		}
		if err != nil && !c.relayed {
			err = fmt.Errorf("%s: %w", f.Name, err)
		}
		return v, err
	}
}

// settle converts a constant once and for all, unless it takes more than converting.
func (arg *argument) settle(arena *value.Arena) bool {
	v, err := arg.eval()
	if err == nil {
		v, err = arg.convert(arena, v)
	}
	*arg.value = v
	return err == nil && !v.IsNull() && (v.Kind() != value.List || arg.takes == takesList)
}

func (c *Call) run() (_ value.Value, err error) {
	f := c.function
	if f.Scalar && c.Args[0].Kind() == value.List {
		return c.runEach()
	}
	for _, arg := range c.varying {
		if arg.asIs.has(arg.value.Kind()) {
			continue
		}
		if *arg.value, err = arg.convert(c.Arena, *arg.value); err != nil || f.Scalar && !f.seesNull && arg.value.IsNull() {
			return value.Value{}, err
		}
	}
	return f.Run(c)
}

// runEach runs a scalar function on each element of the lists among its arguments.
func (c *Call) runEach() (value.Value, error) {
	whole, paired := c.Arena.Values(len(c.Args)), c.Arena.Values(len(c.Args))
	for i, v := range c.Args {
		arg := &c.args[i]
		if whole[i] = v; arg.takes != takesList {
			paired[i] = v
		} else if arg.isSearched && arg.index == nil {
			arg.index = new(listIndex)
		}
	}
	defer c.forgetIndexes()
	n, err := commonLength(paired...)
	if err != nil {
		return value.Value{}, err
	}
	results, err := allot(c.Arena, n)
	for j := 0; j < n && err == nil; j++ {
		for i, v := range paired {
			if c.Args[i] = whole[i]; v.Kind() == value.List {
				c.Args[i] = v.List()[j]
			}
		}
		results[j], err = c.run()
	}
	return value.OfList(results), err
}

// forgetIndexes drops the indexes of lists that may be others at the next call.
func (c *Call) forgetIndexes() {
	for _, arg := range c.varying {
		if !arg.constant {
			arg.index = nil
		}
	}
}
