package expr

import (
	"fmt"
	"testing"
)

func TestFieldsAreFoundInATypeAndInItsEarlierCopies(t *testing.T) {
	growing, copies := ObjectOf(), []*Type{}
	for i := range 300 {
		copies = append(copies, growing.with(func(t *Type) { t.Declared = i%2 == 0 }))
		growing.Add(fmt.Sprint("Größe ", i), TextType)
	}
	for n, earlier := range copies {
		for i := range copies {
			exact, loose := i, i
			if i >= n {
				exact = -1
			}
			if i >= n || !earlier.Declared {
				loose = -1
			}
			got := [3]int{earlier.Position(fmt.Sprint("Größe ", i)), earlier.Position(fmt.Sprint(" GRÖßE_", i)), earlier.Position(fmt.Sprint("Größe", i))}
			if got != [3]int{exact, loose, -1} {
				t.Fatalf("among %d fields, field %d is at %v", n, i, got)
			}
		}
	}
}
