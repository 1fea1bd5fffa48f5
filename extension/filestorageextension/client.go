package filestorageextension

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-agentcat/collector/internal/boltfile"
)

// guardedClient stops using a file that was cut while it is open, as by someone who needs room on the disk.
// bbolt maps the file into memory, and reading beyond its end would kill the process.
type guardedClient struct {
	storage.Client
	path string

	mu   sync.Mutex
	last os.FileInfo
	cut  error
}

func newGuardedClient(client storage.Client, path string) *guardedClient {
	c := &guardedClient{Client: client, path: path}
	c.last, _ = os.Stat(path) // see check
	return c
}

func (c *guardedClient) check() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A file that was removed or replaced stays whole for as long as it is open.
	if now, err := os.Stat(c.path); err == nil {
		if os.SameFile(c.last, now) && now.Size() < c.last.Size() {
			c.cut = fmt.Errorf("%s: %w: it was cut while in use", c.path, boltfile.ErrDamaged)
		}
		c.last = now
	}
	return c.cut
}

func (c *guardedClient) Batch(ctx context.Context, ops ...*storage.Operation) error {
	if err := c.check(); err != nil {
		return err
	}
	err := c.Client.Batch(ctx, ops...)
	_ = c.check() // notes the size to which the file has grown
	return err
}

func (c *guardedClient) Walk(ctx context.Context, visit storage.WalkFunc) error {
	walker, ok := c.Client.(storage.Walker)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := c.check(); err != nil {
		return err
	}
	return walker.Walk(ctx, visit)
}

func (c *guardedClient) Get(ctx context.Context, key string) ([]byte, error) {
	op := storage.GetOperation(key)
	err := c.Batch(ctx, op)
	return op.Value, err
}

func (c *guardedClient) Set(ctx context.Context, key string, value []byte) error {
	return c.Batch(ctx, storage.SetOperation(key, value))
}

func (c *guardedClient) Delete(ctx context.Context, key string) error {
	return c.Batch(ctx, storage.DeleteOperation(key))
}
