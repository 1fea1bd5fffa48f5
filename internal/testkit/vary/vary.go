// Package vary makes results of one size and shape that differ as real ones do. A benchmark that stored the same
// result again and again would flatter a store that compresses events together.
package vary

import (
	"bytes"
	"math/rand/v2"
	"regexp"
)

var (
	prose  = regexp.MustCompile(`[a-z]+( [a-z]+){8,}`)
	number = regexp.MustCompile(`\d\d+`)
)

// Copies returns n copies of JSON text, each with the words of its prose in another order, and with other digits in
// its numbers of two digits or more. They are as long as the text, and the same at every call.
func Copies(text []byte, n int) [][]byte {
	rng, space := rand.New(rand.NewPCG(1, 1)), []byte(" ")
	words := bytes.Fields(bytes.Join(prose.FindAll(text, -1), space))
	copies := make([][]byte, n)
	for i := range copies {
		rng.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		left := words
		shuffled := prose.ReplaceAllFunc(text, func(run []byte) []byte {
			taken := left[:1+bytes.Count(run, space)]
			left = left[len(taken):]
			return bytes.Join(taken, space)
		})
		copies[i] = number.ReplaceAllFunc(shuffled, func(digits []byte) []byte {
			return bytes.Map(func(rune) rune { return '1' + rng.Int32N(9) }, digits)
		})
	}
	return copies
}
