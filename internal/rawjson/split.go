package rawjson

import "bytes"

const (
	// maxSplitItems bounds the items of an array that are kept split. A longer array is read again on demand.
	maxSplitItems = 256
	// memberSize and objectSize are about what a Member and an Object take in memory.
	memberSize, objectSize = 88, 56
)

// Shape names the members of an object that are split in the same pass as the object, each with a shape of
// its own. For an array, that is the shape of its items. It only saves work: the results are the same without it.
type Shape map[string]Shape

// ParseShape is like ParseObject, and splits what shape names too. It refuses text with [TooManyMembers].
func ParseShape(raw []byte, shape Shape) (Object, bool) {
	return parseObject(raw, 0, shape, true)
}

// Item is an item of an array.
type Item struct {
	Raw []byte
	// Object is the zero Object unless the item is one.
	Object Object
}

// ParseItems is ParseShape for the items of an array. It refuses an array with more than limit of them.
func ParseItems(raw []byte, shape Shape, limit int) ([]Item, bool) {
	s := newSplitter(raw, 0, true)
	return readItems(&s, limit, func() (Item, error) { return s.item(shape) })
}

func parseObject(raw []byte, base int, shape Shape, limited bool) (Object, bool) {
	if Kind(raw) != '{' {
		return Object{}, false
	}
	s := newSplitter(raw, base, limited)
	object, err := s.object(shape)
	if err != nil || !s.Done() {
		return Object{}, false
	}
	object.Raw, object.offset = raw, base
	return object, true
}

func parseObjects(raw []byte, base int) []Object {
	if Kind(raw) != '[' {
		return nil
	}
	s := newSplitter(raw, base, false)
	_, objects, err := s.array(nil, len(raw))
	if err != nil || !s.Done() {
		return nil
	}
	return objects
}

// splitter finds the members of objects, and notes where the reader saw each.
type splitter struct {
	Reader
	// base is where the reader's text begins in the outermost text.
	base int
	// limited says whether to enforce MaxMembers.
	limited bool
}

func newSplitter(raw []byte, base int, limited bool) splitter {
	return splitter{NewReader(raw), base, limited && len(raw) >= minSizeOverLimit}
}

// startOf returns the offset of what was just read.
func (s *splitter) startOf(read []byte) int { return s.base + s.Offset() - len(read) }

// object reads the object that comes next.
func (s *splitter) object(shape Shape) (Object, error) {
	if err := s.Delimiter(); err != nil {
		return Object{}, err
	}
	start := s.Offset() - 1
	// Most objects fit in this, and then take one allocation of their own size.
	members := make([]Member, 0, 16)
	for s.More() {
		m, err := s.member(shape)
		if err != nil {
			return Object{}, err
		}
		if s.limited && s.overLimit(len(members)+1) {
			return Object{}, errTooManyMembers
		}
		members = append(members, m)
	}
	if err := s.Delimiter(); err != nil {
		return Object{}, err
	}
	return Object{Raw: s.raw[start:s.Offset()], Members: append([]Member{}, members...), offset: s.base + start}, nil
}

func (s *splitter) member(shape Shape) (Member, error) {
	quoted, err := s.Next()
	if err != nil {
		return Member{}, err
	}
	m := Member{Name: quoted[1 : len(quoted)-1], nameOffset: s.startOf(quoted)}
	if bytes.IndexByte(m.Name, '\\') >= 0 {
		m.Name = []byte(String(quoted))
	}
	switch inner, named := shape[string(m.Name)]; {
	case named && s.Peek() == '{':
		m.split = make([]Object, 1)
		m.split[0], err = s.object(inner)
		m.Value = m.split[0].Raw
	case named && s.Peek() == '[':
		m.Value, m.split, err = s.array(inner, maxSplitItems)
	default:
		m.Value, err = s.value()
	}
	m.valueOffset = s.startOf(m.Value)
	return m, err
}

// array reads the array that comes next. It returns the items as objects, unless there are more than limit.
func (s *splitter) array(shape Shape, limit int) (raw []byte, objects []Object, err error) {
	if err := s.Delimiter(); err != nil {
		return nil, nil, err
	}
	start := s.Offset() - 1
	for n := 0; s.More(); n++ {
		if n < limit {
			var item Item
			item, err = s.item(shape)
			objects = append(objects, item.Object)
		} else {
			objects = nil
			_, err = s.value()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if err := s.Delimiter(); err != nil {
		return nil, nil, err
	}
	return s.raw[start:s.Offset()], objects, nil
}

func (s *splitter) item(shape Shape) (Item, error) {
	if s.Peek() == '{' {
		object, err := s.object(shape)
		return Item{Raw: object.Raw, Object: object}, err
	}
	raw, err := s.value()
	return Item{Raw: raw}, err
}

// value reads the next value without splitting it.
func (s *splitter) value() ([]byte, error) {
	if !s.limited || s.Peek() != '{' && s.Peek() != '[' {
		return s.Next()
	}
	start := s.Start()
	if err := s.skipWithinLimit(); err != nil {
		return nil, err
	}
	return s.raw[start:s.Offset()], nil
}

// IndexSize returns about how many bytes the object holds besides its text.
func (o Object) IndexSize() int {
	size := len(o.Members) * memberSize
	for i := range o.Members {
		for _, inner := range o.Members[i].split {
			size += objectSize + inner.IndexSize()
		}
	}
	return size
}
