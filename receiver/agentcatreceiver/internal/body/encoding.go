package body

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is HTTP's limit: https://www.rfc-editor.org/rfc/rfc9659#section-3.
const maxZstdWindow = 8 << 20

func openGzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

var decoders = map[string]func(io.Reader) (io.Reader, error){
	"gzip":    openGzip,
	"x-gzip":  openGzip,
	"deflate": func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	"br":      func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }, //nolint:unparam // the table's signature
	"zstd": func(r io.Reader) (io.Reader, error) {
		// With a concurrency of 1 it starts no goroutine, and so needs no Close.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	},
}

// Decode undoes a Content-Encoding, or reports that it is unknown.
func Decode(encoding string, encoded io.Reader) (plain io.Reader, known bool) {
	open, known := decoders[strings.ToLower(encoding)]
	if !known {
		return nil, false
	}
	// Opening waits for the first bytes, which a stream's headers must not.
	return lazyReader(sync.OnceValues(func() (io.Reader, error) { return open(encoded) })), true
}

type lazyReader func() (io.Reader, error)

func (open lazyReader) Read(p []byte) (int, error) {
	r, err := open()
	if err != nil {
		return 0, err
	}
	return r.Read(p)
}
