package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// ErrDamaged marks a file that bbolt must not be given.
var ErrDamaged = errors.New("the file is damaged")

const (
	// bucketName is the one bucket of file_storage.
	bucketName = "default"
	// maxDepth is far beyond the height of any real tree.
	maxDepth = 64
)

// Check returns nil if bbolt can safely open the file, or would create it. An error that is not ErrDamaged
// says nothing about the content: another process may have held the file's lock for longer than lockTimeout.
//
// The format has no checksums, so wrong bytes inside a value go unnoticed.
func Check(path string, lockTimeout time.Duration) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		return err
	}
	// Read-only, bbolt looks at nothing but the headers. Its lock keeps a file in use from being taken for damaged.
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if _, system := errors.AsType[syscall.Errno](err); system || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	defer func() { _ = db.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > info.Size() {
			return fmt.Errorf("%w: it is cut to %d of %d bytes", ErrDamaged, info.Size(), tx.Size())
		}
		c := checker{file: io.NewSectionReader(file, 0, tx.Size()), pageSize: int64(db.Info().PageSize)}
		// With one header left bbolt would go on, but might silently undo the last write.
		if !isMeta(c.file, 0) || !isMeta(c.file, c.pageSize) {
			return fmt.Errorf("%w: a header is overwritten", ErrDamaged)
		}
		c.used = make([]bool, tx.Size()/c.pageSize)
		c.used[0], c.used[1] = true, true
		return c.tree(uint64(tx.Cursor().Bucket().Root()), nil, nil, 0)
	})
}

// checker verifies all that bbolt asserts while it finds a file's free pages.
type checker struct {
	file     *io.SectionReader
	pageSize int64
	used     []bool
}

// tree checks a page and those below it. Their keys must be at least from, and less than until unless that is nil.
func (c *checker) tree(id uint64, from, until []byte, depth int) error {
	pages := uint64(len(c.used))
	if id >= pages {
		return fmt.Errorf("%w: page %d is beyond the end", ErrDamaged, id)
	}
	p, err := readPage(c.file, int64(id)*c.pageSize)
	if err != nil {
		return err
	}
	if p.id != id || p.overflow >= pages-id || p.kind != leafPage && p.kind != branchPage ||
		p.count == 0 && (depth > 1 || p.kind == branchPage) {
		return fmt.Errorf("%w: page %d is overwritten", ErrDamaged, id)
	}
	for n := id; n <= id+p.overflow; n++ {
		if c.used[n] {
			return fmt.Errorf("%w: page %d is used twice", ErrDamaged, n)
		}
		c.used[n] = true
	}
	p.data = io.NewSectionReader(p.data, 0, int64(p.overflow+1)*c.pageSize)
	return c.elements(p, from, until, depth)
}

func (c *checker) elements(p page, from, until []byte, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%w: its tree is too deep", ErrDamaged)
	}
	for i := p.count - 1; i >= 0; i-- {
		e, err := p.element(i)
		switch {
		case err != nil:
		case bytes.Compare(e.key, from) < 0 || until != nil && bytes.Compare(e.key, until) >= 0:
			err = fmt.Errorf("%w: the keys of page %d are out of order", ErrDamaged, p.id)
		case depth == 0 && (!e.bucket || string(e.key) != bucketName):
			// file_storage would start an empty bucket beside this one, and nobody would miss the entries.
			err = fmt.Errorf("%w: the name of its bucket is overwritten", ErrDamaged)
		case p.kind == branchPage:
			err = c.tree(e.child, e.key, until, depth+1)
		case e.bucket:
			err = c.bucket(e, depth+1)
		}
		if err != nil {
			return err
		}
		until = e.key
	}
	return nil
}

func (c *checker) bucket(e element, depth int) error {
	root, inline, err := e.bucketRoot()
	switch {
	case err != nil:
		return err
	case root == 0:
		return c.elements(inline, nil, nil, depth)
	}
	return c.tree(root, nil, nil, depth)
}
