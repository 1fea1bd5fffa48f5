package sendqueue

import (
	"bytes"
	"context"
	"errors"
	"os"

	"go.opentelemetry.io/collector/component"
)

// sidingSuffix follows the exporter's name in the name of a second file, in which release 0.1.0 kept a few entries.
const sidingSuffix = ".siding"

func (d *disk) sidingID() component.ID {
	id := d.queue.opts.ID
	return component.NewIDWithName(id.Type(), id.Name()+sidingSuffix)
}

// migrateSiding moves the entries of that file to s, calls visit with each, and deletes the file.
// A crash in between only repeats events.
func (d *disk) migrateSiding(ctx context.Context, s *store, visit func(slot uint64, data []byte)) error {
	path := d.pathOf(d.sidingID())
	if _, err := os.Stat(path); path != "" && errors.Is(err, os.ErrNotExist) {
		return nil
	}
	client, err := d.extension.GetClient(ctx, component.KindExporter, d.sidingID(), clientName)
	if err != nil {
		return err
	}
	siding, entries := &store{client: client}, map[uint64][]byte{}
	err = siding.load(ctx, func(slot uint64, data []byte) { entries[slot] = bytes.Clone(data) })
	for oldSlot, data := range entries {
		slot, addErr := s.add(data)
		if addErr != nil {
			err = addErr
			break
		}
		siding.remove(oldSlot)
		visit(slot, data)
	}
	if err = errors.Join(err, siding.close()); err != nil || path == "" {
		return err
	}
	return os.Remove(path)
}
