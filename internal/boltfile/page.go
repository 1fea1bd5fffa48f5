// Package boltfile checks the bbolt files in which file_storage keeps queues, sets damaged ones aside, and reads what is
// left in them.
//
// It reads pages itself because bbolt cannot be asked: on opening a damaged file it panics in a goroutine
// of its own, which ends the process.
package boltfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// The layout of bbolt's format, version 2. Numbers are in the machine's byte order.
const (
	pageHeaderSize   = 16
	elementSize      = 16
	bucketHeaderSize = 16
	maxKeySize       = 32768

	branchPage = 0x01
	leafPage   = 0x02
	metaPage   = 0x04
	bucketFlag = 0x01
	magic      = 0xED0CDAED
)

var order = binary.NativeEndian

// page is a page with those that it overflows into, or the page of a small bucket inside its parent's value.
type page struct {
	data     *io.SectionReader
	id       uint64
	kind     uint16
	count    int
	overflow uint64
}

// element is a key of a page, with the child page of a branch or the value of a leaf.
type element struct {
	key    []byte
	child  uint64
	value  *io.SectionReader
	bucket bool
}

// section returns a part of r. Offsets come from a file that may be damaged, so it checks them.
func section(r *io.SectionReader, offset, n int64) (*io.SectionReader, error) {
	if offset < 0 || n < 0 || offset+n > r.Size() {
		return nil, fmt.Errorf("%w: an offset points beyond the end", ErrDamaged)
	}
	return io.NewSectionReader(r, offset, n), nil
}

func read(r *io.SectionReader, offset, n int64) ([]byte, error) {
	part, err := section(r, offset, n)
	if err != nil {
		return nil, err
	}
	data := make([]byte, n)
	if _, err := io.ReadFull(part, data); err != nil {
		// A file that the disk cannot read back is as unusable as one with wrong bytes.
		return nil, errors.Join(ErrDamaged, err)
	}
	return data, nil
}

// readPage reads the header at offset. The page's data runs to the end of r until the caller limits it.
func readPage(r *io.SectionReader, offset int64) (page, error) {
	header, err := read(r, offset, pageHeaderSize)
	if err != nil {
		return page{}, err
	}
	return page{
		data: io.NewSectionReader(r, offset, r.Size()-offset),
		id:   order.Uint64(header), kind: order.Uint16(header[8:]),
		count: int(order.Uint16(header[10:])), overflow: uint64(order.Uint32(header[12:])),
	}, nil
}

func (p page) element(i int) (e element, err error) {
	at := int64(pageHeaderSize + i*elementSize)
	raw, err := read(p.data, at, elementSize)
	if err != nil {
		return e, err
	}
	field := func(n int) int64 { return int64(order.Uint32(raw[4*n:])) }
	keyAt, keySize := at+field(0), field(1)
	if p.kind == branchPage {
		e.child = order.Uint64(raw[8:])
	} else {
		keyAt, keySize, e.bucket = at+field(1), field(2), field(0)&bucketFlag != 0
		if e.value, err = section(p.data, keyAt+keySize, field(3)); err != nil {
			return e, err
		}
	}
	if keySize == 0 || keySize > maxKeySize {
		return e, fmt.Errorf("%w: a key has %d bytes", ErrDamaged, keySize)
	}
	e.key, err = read(p.data, keyAt, keySize)
	return e, err
}

// bucketRoot returns the ID of a bucket's root page, or 0 and the page itself if the bucket is small enough to be inline.
func (e element) bucketRoot() (id uint64, inline page, err error) {
	header, err := read(e.value, 0, bucketHeaderSize)
	if err != nil {
		return 0, inline, err
	}
	if id = order.Uint64(header); id != 0 {
		return id, inline, nil
	}
	if inline, err = readPage(e.value, bucketHeaderSize); err == nil && (inline.kind != leafPage || inline.id != 0 || inline.overflow != 0) {
		err = fmt.Errorf("%w: an inline bucket is overwritten", ErrDamaged)
	}
	return 0, inline, err
}

// isMeta reports whether one of the file's two headers is at offset.
func isMeta(file *io.SectionReader, offset int64) bool {
	header, err := read(file, offset, pageHeaderSize+4)
	return err == nil && order.Uint16(header[8:]) == metaPage && order.Uint32(header[pageHeaderSize:]) == magic
}
