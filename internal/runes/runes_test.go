package runes

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCut(t *testing.T) {
	for n, want := range []string{"", "a", "a😀", "a😀é", "a😀é"} {
		assert.Equal(t, want, Cut("a😀é", n))
	}
}

func TestMend(t *testing.T) {
	assert.Equal(t, "é\ufffd!", Mend("é\xff!"))
}
