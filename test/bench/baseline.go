package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync"
)

// startBareProxy runs the baseline in a process of its own, as the collector is.
func startBareProxy(upstream string) (bare *way, stop func()) {
	cmd := exec.Command(must(os.Executable()), "-proxy", upstream)
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	bare = &way{name: "bare proxy", pid: cmd.Process.Pid}
	must(fmt.Fscanln(stdout, &bare.url))
	return bare, func() {
		check(stdin.Close())
		check(cmd.Wait())
	}
}

type buffers struct{ sync.Pool }

func (b *buffers) Get() []byte  { return b.Pool.Get().(*[32 << 10]byte)[:] }
func (b *buffers) Put(p []byte) { b.Pool.Put((*[32 << 10]byte)(p)) }

// serveBareProxy is a ReverseProxy with pooled buffers that reads the request first. It ends with its input.
func serveBareProxy(upstream string) {
	target := must(url.Parse(upstream))
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.SetURL(target)
			body, _ := io.ReadAll(pr.In.Body)
			pr.Out.Body = io.NopCloser(bytes.NewReader(body))
		},
		Transport:  newTransport(1024),
		BufferPool: &buffers{sync.Pool{New: func() any { return new([32 << 10]byte) }}},
	})
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
