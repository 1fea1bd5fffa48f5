package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/launch"
)

// nginxConfig is a proxy for MCP as one would set it up: connections are kept on both sides, and replies are not held back.
const nginxConfig = `daemon off;
worker_processes %d;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  keepalive_requests 10000000;
  upstream mcp { server %s; keepalive 64; keepalive_requests 10000000; }
  server {
    listen %s;
    location / {
      proxy_pass http://mcp;
      proxy_http_version 1.1;
      proxy_set_header Connection "";
      proxy_buffering off;
      proxy_buffer_size 16k; proxy_buffers 4 16k;
    }
  }
}
`

// startNginx runs nginx as the practical limit of any proxy. It returns nil where none is installed.
func startNginx(upstream string) (nginx *way, stop func()) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		fmt.Println("nginx is not on PATH, so it is left out.")
		return nil, nil
	}
	dir, address := must(os.MkdirTemp("", "bench")), must(launch.FreeAddress())
	config := filepath.Join(dir, "nginx.conf")
	check(os.WriteFile(config, fmt.Appendf(nil, nginxConfig, runtime.NumCPU(), strings.TrimPrefix(upstream, "http://"), address), 0o600))
	cmd := exec.Command(program, "-p", dir, "-c", config, "-e", "stderr")
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		check(errors.Join(cmd.Wait(), os.RemoveAll(dir)))
	}
	for patient := during(10 * time.Second); patient(); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			check(conn.Close())
			return &way{name: "nginx", url: "http://" + address, pid: cmd.Process.Pid}, stop
		}
	}
	stop()
	panic(void{errors.New("nginx did not start")})
}
