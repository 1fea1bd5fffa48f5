package findings

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The histories of whole tools are in explorer/storetest, where each store must give their answers.

func TestChanceIsFishersExactTest(t *testing.T) {
	choose := func(n, k int64) *big.Int { return new(big.Int).Binomial(n, k) }
	for _, c := range [][2]Count{{{0, 24}, {4, 16}}, {{0, 12}, {9, 9}}, {{1, 4}, {3, 4}}, {{40, 2000}, {70, 1500}}, {{7, 9}, {30, 30}}} {
		low, high := c[0], c[1]
		hits, ways := low.Hits+high.Hits, new(big.Int)
		for k := high.Hits; k <= min(hits, high.Calls); k++ {
			ways.Add(ways, new(big.Int).Mul(choose(high.Calls, k), choose(low.Calls, hits-k)))
		}
		want, _ := new(big.Rat).SetFrac(ways, choose(low.Calls+high.Calls, hits)).Float64()
		assert.InEpsilon(t, want, chance(low, high), 1e-9, "%v", c)
	}
}

func TestOrderOfVersions(t *testing.T) {
	for called, want := range map[string]string{
		"1.10.0 v1.9.0 2 1.9.0.1":                         "v1.9.0 1.9.0.1 1.10.0 2",
		"1.0.0 1.0.0-rc.10 1.0.0rc2 1.0.0-beta 1.0.0.dev": "1.0.0.dev 1.0.0-beta 1.0.0rc2 1.0.0-rc.10 1.0.0",
		"2026.10.01 2026.09.30":                           "2026.09.30 2026.10.01",
		"f00dcafe 9876543 1234567 3fa9c":                  "f00dcafe 9876543 1234567 3fa9c",
		"1.0+f00d 1.0-abc123 1.0-3-gbeef":                 "1.0+f00d 1.0-abc123 1.0-3-gbeef",
		"2.0 nightly 1.0":                                 "1.0 nightly 2.0",
	} {
		var cells []Cell
		for i, name := range strings.Fields(called) {
			at := time.Unix(int64(1e9+i), 0)
			cells = append(cells, Cell{Stage: Stage{Version: name}, First: at, Last: at, Calls: 1})
		}
		assert.Equal(t, want, strings.Join(OrderVersions(cells).Names(), " "))
	}
}
