package rawjson

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseObjectRefusesAnythingElse(t *testing.T) {
	for _, raw := range []string{``, `[]`, `"a"`, `{`, `{"a"}`, `{"a":1,}`, `{"a":1} x`, `{"a":1}{}`, `{"a":tru}`, `{1:2}`} {
		_, ok := ParseObject([]byte(raw))
		assert.False(t, ok, raw)
	}
}

func TestObjectEdits(t *testing.T) {
	const text = ` { "z" : 9007199254740993, "\u0061":1.0, "s":"a\ud83d", "a":[ ] } `
	raw := []byte(text)
	o, ok := ParseObject(raw)
	require.True(t, ok)

	assert.Equal(t, `[ ]`, string(o.Get("a")), "the last repeat counts")
	assert.Equal(t, "a\ufffd", o.String("s"))
	assert.Equal(t, ` { "z" : 1, "\u0061":1.0, "s":"a\ud83d", "a":[ ] } `, string(o.With("z", []byte("1"))))
	assert.Equal(t, ` { "z" : 9007199254740993, "\u0061":1.0, "s":"a\ud83d", "a":[ ],"n":2 } `, string(o.With("n", []byte("2"))))
	assert.Equal(t, ` { "z" : 9007199254740993, "s":"a\ud83d" } `, string(o.Without("a")), "every repeat goes")
	assert.Equal(t, text, string(o.Without("missing")))
	assert.Equal(t, `{"n":2}`, string(Object{}.With("n", []byte("2"))))
	assert.Equal(t, text, string(raw), "the input is not changed")
}

func TestAnySetOfMembersIsRemoved(t *testing.T) {
	members := []string{`"0":[]`, `"1":{}`, `"2":","`, `"3":3`}
	o, _ := ParseObject([]byte(`{"inner":{` + strings.Join(members, ", ") + `}}`))
	for set := range 1 << len(members) {
		inSet := func(digit byte) bool { return set>>(digit-'0')&1 != 0 }
		kept := slices.DeleteFunc(slices.Clone(members), func(member string) bool { return inSet(member[1]) })
		edits := o.Object("inner").Remove(func(m Member) bool { return inSet(m.Name[0]) })
		assert.Equal(t, `{"inner":{`+strings.Join(kept, ", ")+`}}`, string(o.Apply(edits...)))
	}
}

func TestReplaceAtDepth(t *testing.T) {
	raw := []byte(`{"a":{"b":{"c":1},"d":2}}`)
	o, _ := ParseObject(raw)
	assert.Equal(t, `{"a":{"b":{"c":[true]},"d":2}}`, string(o.Apply(o.Object("a").Object("b").Replace("c", []byte("[true]")))))
	assert.Nil(t, Get(raw, "a", "d", "e"))
}

func prepended(container []byte, entry string) []byte {
	o, _ := ParseObject(Object{}.With("a", container))
	return Get(o.Apply(o.PrependTo("a", []byte(entry))), "a")
}

func TestPrependAndAppend(t *testing.T) {
	for _, tt := range []struct{ container, entry, first, last string }{
		{`[]`, `1`, `[1]`, `[1]`},
		{` [ ] `, `1`, `[1 ]`, ` [1 ] `},
		{`[[]]`, `1`, `[1,[]]`, `[[],1]`},
		{`["["]`, `1`, `[1,"["]`, `["[",1]`},
		{`{"a":{}}`, `"b":1`, `{"b":1,"a":{}}`, `{"a":{},"b":1}`},
	} {
		assert.Equal(t, tt.first, string(prepended([]byte(tt.container), tt.entry)))
		assert.Equal(t, tt.last, string(Append([]byte(tt.container), []byte(tt.entry))))
	}
}

func TestText(t *testing.T) {
	for raw, want := range map[string]string{`"a\n"`: "a\n", `1.50`: "1.50", `null`: "", ``: "", `{ "a": true }`: `{"a":true}`} {
		assert.Equal(t, want, Text([]byte(raw)))
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":"\ud83d"}],"a":null}`))
	f.Add([]byte(` [1, {}] `))
	f.Fuzz(func(t *testing.T, raw []byte) {
		o, isObject := ParseObject(raw)
		items, isArray := ParseArray(raw)
		require.Equal(t, Valid(raw) && (Kind(raw) == '{' || Kind(raw) == '['), isObject || isArray)
		if isObject {
			require.Equal(t, "7", string(Get(o.With("a", []byte("7")), "a")))
			require.True(t, Valid(o.Without("a")))
			require.Nil(t, Get(o.Without("a"), "a"))
		}
		if isArray {
			longer, _ := ParseArray(Append(prepended(raw, "1"), []byte("2")))
			require.Len(t, longer, len(items)+2)
		}
	})
}

func TestTooManyMembers(t *testing.T) {
	object := func(members int) string { return "{" + strings.Repeat(`"":0,`, members-1) + `"":0}` }
	array := "[" + strings.Repeat("0,", MaxMembers) + "0]"
	for i, c := range []struct {
		raw  string
		want bool
	}{
		{object(MaxMembers), false},
		{object(MaxMembers + 1), true},
		{`[{"a":{"b":` + object(MaxMembers+1) + `}}]`, true},
		{`[{"a":{"b":[` + object(MaxMembers+1) + `]}}]`, false},
		{array, true},
		{`{"rows":` + array + `}`, false},
		{object(MaxMembers)[:300_000], false},
	} {
		assert.Equal(t, c.want, TooManyMembers([]byte(c.raw)), i)
	}
}
