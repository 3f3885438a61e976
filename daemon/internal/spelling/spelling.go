// Package spelling finds the word that someone probably meant to type.
package spelling

import (
	"unicode"

	"github.com/agext/levenshtein"
)

// Nearest returns the candidate closest to word, ignoring letter case, and
// whether any is close enough to suggest. The first of equally close ones wins.
func Nearest(word string, candidates []string) (string, bool) {
	letters, others := appendLower(nil, word), []rune(nil)
	// A slip for every three letters, but never the whole of a short word.
	limit := min(max(len(letters)/3, 1), len(letters)-1, 3)
	best, found := "", false
	for i := 0; i < len(candidates) && limit >= 0; i++ {
		others = appendLower(others[:0], candidates[i])
		if n := slips(letters, others, limit); n <= limit {
			best, found, limit = candidates[i], true, n-1
		}
	}
	return best, found
}

// Hint asks whether the nearest candidate was meant, or else gives other advice.
func Hint(word string, candidates []string, otherwise string) string {
	if nearest, found := Nearest(word, candidates); found {
		return "Did you mean " + nearest + "?"
	}
	return otherwise
}

// A Budget ends the search for hints once there are more than anyone reads, since
// each mistake is compared with every name. The nil Budget never ends.
type Budget struct{ spent int }

// Candidates returns what list does, or nil if the budget is spent.
func (b *Budget) Candidates(list func() []string) []string {
	const most = 100_000
	if b == nil {
		return list()
	}
	if b.spent >= most {
		return nil
	}
	candidates := list()
	b.spent += len(candidates)
	return candidates
}

func appendLower(letters []rune, word string) []rune {
	for _, r := range word {
		letters = append(letters, unicode.ToLower(r))
	}
	return letters
}

// slips counts the edits between two words, or returns some number over limit.
// Two neighbours swapped are one slip, where Levenshtein counts two.
func slips(a, b []rune, limit int) int {
	if len(a) > len(b)+limit || len(b) > len(a)+limit {
		return limit + 1
	}
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	swaps := 0
	for len(a) > 1 && len(b) > 1 && a[0] != a[1] && a[0] == b[1] && a[1] == b[0] {
		a, b, swaps = a[2:], b[2:], swaps+1
	}
	edits, _, _ := levenshtein.Calculate(a, b, 0, 1, 1, 1)
	return swaps + edits
}
