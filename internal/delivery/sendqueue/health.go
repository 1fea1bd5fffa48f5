package sendqueue

import (
	"errors"
	"fmt"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
)

// Health is the state of a queue's storage. The zero value is a good one.
type Health struct {
	// Unavailable says why the storage cannot be opened, or why its last write or read failed.
	Unavailable error
	// Damaged names the files that hold events which cannot be delivered without the owner's help.
	Damaged error
}

// Err returns all that is wrong, or nil.
func (h Health) Err() error { return errors.Join(h.Unavailable, h.Damaged) }

func (d *disk) checkHealth() (h Health) {
	err := d.err
	if d.store != nil {
		err = d.store.problem()
	}
	if err != nil {
		h.Unavailable = fmt.Errorf("the disk queue is unavailable: %w", err)
	}
	var damage []string
	if d.store != nil && d.unreadable > 0 {
		damage = append(damage, fmt.Sprintf("%s has %d entries that cannot be read", d.store.name, d.unreadable))
	}
	for _, path := range d.find(boltfile.Damaged) {
		damage = append(damage, path+" was set aside")
	}
	if damage != nil {
		h.Damaged = errors.New("the disk queue is damaged: " + strings.Join(damage, "; "))
	}
	return h
}

// find returns the files of this queue that were set aside and have that ending.
func (d *disk) find(ending string) []string {
	path := d.pathOf(d.queue.opts.ID)
	if path == "" {
		return nil
	}
	return append(boltfile.Find(path, ending), boltfile.Find(d.pathOf(d.sidingID()), ending)...)
}
