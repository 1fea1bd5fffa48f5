package findings

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChangesSubject(t *testing.T) {
	for change, want := range map[[3]string]bool{
		{"order", `"ORD-1001"`, `"ORD-1002"`}: true, {"id", `7`, `12`}: true, {"userId", `"3f2a-9c1"`, `"77b0-e12"`}: true,
		{"order_id", `48213`, `"ORD-48213"`}: false, {"order_id", `"48213"`, `"ORD48213"`}: false, {"order", `"ord-7"`, `"ORD-7"`}: false,
		{"id", `"7"`, `"007"`}: false, {"id", ``, `7`}: false, {"limit", `500`, `100`}: false, {"valid", `1`, `2`}: false,
		{"page", `4`, `6`}: true, {"page", `9`, `1`}: false, {"page", `0`, `1`}: false,
		{"since", `"2026-13-01"`, `"2026-12-01"`}: false,
	} {
		assert.Equal(t, want, ChangesSubject(change[0], []byte(change[1]), []byte(change[2])), change)
	}
}
