package rawjson

import (
	"bytes"
	"slices"
)

// Member is one name and value of an object.
type Member struct {
	// Name is unquoted.
	Name  []byte
	Value []byte
	// text is the member as it stands in the object.
	text []byte
}

// Object is the top level of a JSON object. The zero Object has no members.
type Object struct {
	Raw []byte
	// Members are in the order of the text, repeats included.
	Members []Member
}

// ParseObject validates raw and splits its top level. It returns false if raw is not a JSON object.
func ParseObject(raw []byte) (Object, bool) {
	if Kind(raw) != '{' {
		return Object{}, false
	}
	d := NewDecoder(raw)
	defer d.Release()
	object, err := d.object()
	if err != nil || !d.atEnd() {
		return Object{}, false
	}
	object.Raw = raw
	return object, true
}

// object reads the object that comes next.
func (d *Decoder) object() (Object, error) {
	if _, err := d.ReadToken(); err != nil {
		return Object{}, err
	}
	start := d.InputOffset() - 1
	members := make([]Member, 0, 4)
	for d.PeekKind() != '}' {
		quoted, err := d.Next()
		if err != nil {
			return Object{}, err
		}
		value, err := d.Next()
		if err != nil {
			return Object{}, err
		}
		name := quoted[1 : len(quoted)-1]
		if bytes.IndexByte(name, '\\') >= 0 {
			name = []byte(String(quoted))
		}
		members = append(members, Member{Name: name, Value: value, text: quoted[:cap(quoted)-cap(value)+len(value)]})
	}
	if _, err := d.ReadToken(); err != nil {
		return Object{}, err
	}
	return Object{Raw: d.raw[start:d.InputOffset()], Members: members}, nil
}

// Get returns the value of name, or nil. Of repeated names the last counts, as in most parsers.
func (o Object) Get(name string) []byte {
	for i := len(o.Members) - 1; i >= 0; i-- {
		if string(o.Members[i].Name) == name {
			return o.Members[i].Value
		}
	}
	return nil
}

// Has reports whether name is a member, even a null one.
func (o Object) Has(name string) bool { return o.Get(name) != nil }

// String returns the text of name if it is a string, else "".
func (o Object) String(name string) string { return String(o.Get(name)) }

// Object returns the value of name if it is an object, else the zero Object.
func (o Object) Object(name string) Object {
	child, _ := ParseObject(o.Get(name))
	return child
}

// With returns the object's text with name set to value: in place if it exists, else last.
func (o Object) With(name string, value []byte) []byte {
	if old := o.Get(name); old != nil {
		return Splice(o.Raw, old, value)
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
	kept := make([][]byte, 0, len(o.Members))
	for _, m := range o.Members {
		if keep(m) {
			kept = append(kept, m.text)
		}
	}
	if len(kept) == len(o.Members) {
		return o.Raw
	}
	return concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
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
