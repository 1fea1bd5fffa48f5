package rawjson

import "slices"

// Member is one name and value of an object.
type Member struct {
	// Name is unquoted.
	Name  []byte
	Value []byte
	// These say where the quoted name and the value begin in the outermost text.
	nameOffset, valueOffset int
	// split is the value, or each of its items, if a [Shape] had it split already.
	split []Object
}

func (m Member) end() int { return m.valueOffset + len(m.Value) }

// Object is the top level of a JSON object. The zero Object has no members.
type Object struct {
	Raw []byte
	// Members are in the order of the text, repeats included.
	Members []Member
	// offset is where Raw begins in the outermost text.
	offset int
}

// ParseObject validates raw and splits its top level. It returns false if raw is not a JSON object.
func ParseObject(raw []byte) (Object, bool) { return parseObject(raw, 0, nil, false) }

// member returns the member of that name, or nil. Of repeated names the last counts, as in most parsers.
func (o Object) member(name string) *Member {
	for i := len(o.Members) - 1; i >= 0; i-- {
		if string(o.Members[i].Name) == name {
			return &o.Members[i]
		}
	}
	return nil
}

// Get returns the last value of name, or nil.
func (o Object) Get(name string) []byte {
	if m := o.member(name); m != nil {
		return m.Value
	}
	return nil
}

// Has reports whether name is a member, even a null one.
func (o Object) Has(name string) bool { return o.Get(name) != nil }

// String returns the text of name if it is a string, else "".
func (o Object) String(name string) string { return String(o.Get(name)) }

// Object returns the value of name if it is an object, else the zero Object.
func (o Object) Object(name string) Object {
	m := o.member(name)
	switch {
	case m == nil || Kind(m.Value) != '{':
		return Object{}
	case m.split != nil:
		return m.split[0]
	}
	child, _ := parseObject(m.Value, m.valueOffset, nil, false)
	return child
}

// Objects returns the items of name, as the function [Objects] does.
func (o Object) Objects(name string) []Object {
	m := o.member(name)
	switch {
	case m == nil || Kind(m.Value) != '[':
		return nil
	case m.split != nil:
		return m.split
	}
	return parseObjects(m.Value, m.valueOffset)
}

// With returns the object's text with name set to value: in place if it exists, else last.
func (o Object) With(name string, value []byte) []byte {
	if o.Has(name) {
		return o.Apply(o.Replace(name, value))
	}
	if o.Raw == nil {
		return Append([]byte("{}"), Entry(name, value))
	}
	return Append(o.Raw, Entry(name, value))
}

// Without returns the object's text less every member with one of the names.
func (o Object) Without(names ...string) []byte {
	return o.Filter(func(m Member) bool { return !slices.Contains(names, string(m.Name)) })
}

// Filter returns the object's text with only the members that keep accepts. If that is all of them, it returns Raw.
func (o Object) Filter(keep func(Member) bool) []byte {
	return o.Apply(o.Remove(func(m Member) bool { return !keep(m) })...)
}

// Entry returns name and value as they stand in an object.
func Entry(name string, value []byte) []byte {
	entry := AppendQuote(make([]byte, 0, len(name)+3+len(value)), name)
	return append(append(entry, ':'), value...)
}

// Builder writes an object member by member. The zero Builder is empty.
type Builder struct{ buf []byte }

// Grow makes room for n more bytes.
func (b *Builder) Grow(n int) { b.buf = slices.Grow(b.buf, n) }

// Raw adds a member whose value is JSON text, unless that is empty.
func (b *Builder) Raw(name string, value []byte) {
	if len(value) > 0 {
		b.buf = append(b.name(name), value...)
	}
}

// String adds a member whose value is a string, unless that is empty.
func (b *Builder) String(name, value string) {
	if value != "" {
		b.buf = AppendQuote(b.name(name), value)
	}
}

func (b *Builder) name(name string) []byte {
	delimiter := byte(',')
	if b.Empty() {
		delimiter = '{'
	}
	return append(AppendQuote(append(b.buf, delimiter), name), ':')
}

// Empty reports whether no member was added.
func (b *Builder) Empty() bool { return len(b.buf) == 0 }

// Bytes returns the object. Add nothing afterwards.
func (b *Builder) Bytes() []byte {
	if b.Empty() {
		return []byte("{}")
	}
	return append(b.buf, '}')
}

// BytesOrNil is like Bytes, but returns nil in place of an object without members.
func (b *Builder) BytesOrNil() []byte {
	if b.Empty() {
		return nil
	}
	return b.Bytes()
}
