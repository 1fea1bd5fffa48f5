package query

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// maxParallel is how many parts of one answer are asked for at once. Across a network, most of their time is waiting.
const maxParallel = 4

// InParallel runs parts that do not depend on each other. The first error ends the others.
func InParallel(ctx context.Context, parts ...func(context.Context) error) error {
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(maxParallel)
	for _, part := range parts {
		running.Go(func() error { return part(ctx) })
	}
	return running.Wait()
}
