package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// Config configures the gateway. The receiver's README describes each key.
type Config struct {
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`

	AllowedHosts     []string      `mapstructure:"allowed_hosts"`
	AllowedOrigins   []string      `mapstructure:"allowed_origins"`
	TrustedProxies   []string      `mapstructure:"trusted_proxies"`
	MaxInspectSize   int           `mapstructure:"max_inspect_size"`
	MaxInspectMemory int           `mapstructure:"max_inspect_memory"`
	EventBufferSize  int           `mapstructure:"event_buffer_size"`
	ShutdownGrace    time.Duration `mapstructure:"shutdown_grace"`
	Servers          []Server      `mapstructure:"servers"`
	// ServersFile has further servers, and is read again when it changes.
	ServersFile string `mapstructure:"servers_file"`

	_ struct{}
}

// Server is one MCP server behind the gateway.
type Server struct {
	Upstream     confighttp.ClientConfig `mapstructure:"upstream"`
	Host         string                  `mapstructure:"host"`
	Path         string                  `mapstructure:"path"`
	PreserveHost bool                    `mapstructure:"preserve_host"`
	// ForwardCredentials says whether the server gets what the gateway's auth has checked. If it is nil, only OIDC tokens pass.
	ForwardCredentials *bool           `mapstructure:"forward_credentials"`
	Tracking           options.Options `mapstructure:",squash"`

	_ struct{}
}

// DefaultConfig returns the defaults, with no server.
func DefaultConfig() Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "localhost:4331"
	server.MaxRequestBodySize = 64 << 20
	// Reading a request is bounded; a tool may take as long as it likes.
	server.ReadHeaderTimeout, server.ReadTimeout, server.WriteTimeout = 10*time.Second, time.Minute, 0
	server.Keepalive = configoptional.Some(confighttp.KeepaliveServerConfig{IdleTimeout: listener.IdleTimeout})
	// Not nil, which would make confighttp decode some bodies and refuse others.
	server.CompressionAlgorithms = []string{}
	return Config{
		ServerConfig:     server,
		MaxInspectSize:   16 << 20,
		MaxInspectMemory: 256 << 20,
		EventBufferSize:  64 << 20,
		ShutdownGrace:    15 * time.Second,
	}
}

// DefaultServer returns the defaults of an entry in Servers.
func DefaultServer() Server {
	upstream := confighttp.NewDefaultClientConfig()
	upstream.Keepalive = configoptional.Some(confighttp.KeepaliveClientConfig{
		MaxIdleConns: 1024, MaxIdleConnsPerHost: 1024,
		// Node and uvicorn close idle connections after 5 s, and a POST that meets one closing cannot be repeated.
		IdleConnTimeout: 4 * time.Second,
	})
	// Most replies then take one read, where Go's 4 KB would take two or more.
	upstream.ReadBufferSize = 16 << 10
	return Server{Upstream: upstream, Tracking: options.Default()}
}

// Unmarshal applies the defaults, which confmap does not do for list entries.
func (s *Server) Unmarshal(conf *confmap.Conf) error {
	*s = DefaultServer()
	if err := conf.Unmarshal(s); err != nil {
		return err
	}
	// The collector's own validation would report these under "tracking", a key that no file has.
	return s.Tracking.Validate()
}

// Validate names every key with a bad value. The collector validates each server on its own.
func (c *Config) Validate() error {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	check(len(c.Servers) > 0 || c.ServersFile != "", "servers: add at least one, with its upstream::endpoint, or set servers_file")
	check(!c.ServerConfig.CORS.HasValue(), "cors: remove it and set CORS on the MCP server, whose answers pass through")
	check(c.ServerConfig.MaxRequestBodySize > 0, "max_request_body_size: must be above 0")
	check(c.MaxInspectSize > 0, "max_inspect_size: must be above 0")
	check(c.MaxInspectMemory > 0, "max_inspect_memory: must be above 0")
	check(c.EventBufferSize > 0, "event_buffer_size: must be above 0")
	check(c.ShutdownGrace >= 0, "shutdown_grace: must not be negative")
	for _, proxy := range c.TrustedProxies {
		_, err := parseProxy(proxy)
		check(err == nil, "trusted_proxies: %q is not a CIDR such as 10.0.0.0/8", proxy)
	}
	for _, host := range c.AllowedHosts {
		check(host != "" && !strings.Contains(host, "/"), "allowed_hosts: %q is not a host: write it like mcp.example.com or *.example.com", host)
	}
	for _, origin := range c.AllowedOrigins {
		origin = strings.TrimSpace(origin)
		u, err := url.Parse(origin)
		check(origin == "*" || origin == "null" || err == nil && u.Scheme != "" && u.Host != "" && strings.Trim(u.Path, "/") == "",
			"allowed_origins: %q is not an origin: write it like https://app.example.com", origin)
	}
	return errors.Join(append(errs, c.checkServers(c.Servers))...)
}

// Validate names the first key with a bad value.
func (s *Server) Validate() error {
	u, err := url.Parse(s.Upstream.Endpoint)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("upstream::endpoint: must be a URL that starts with http:// or https://, such as http://localhost:3000/mcp")
	case u.User != nil:
		return errors.New("upstream::endpoint: move the user and password to upstream::headers or upstream::auth")
	case s.Upstream.Cookies.HasValue():
		return errors.New("upstream::cookies: remove it, or all callers would share one cookie jar")
	case s.Path != "" && (!strings.HasPrefix(s.Path, "/") || strings.ContainsAny(s.Path, "?#*")):
		return fmt.Errorf("path: %q must be a plain prefix that starts with /", s.Path)
	case strings.ContainsAny(s.Host, "/*") || hostOnly(s.Host) != s.Host:
		return fmt.Errorf("host: %q must be one host name, with no scheme or port", s.Host)
	}
	return nil
}

// upstreamURL is for a valid entry.
func (s *Server) upstreamURL() *url.URL {
	u, _ := url.Parse(s.Upstream.Endpoint)
	return u
}

// publicPath is the prefix that the server is reached on, without a last slash.
func (s *Server) publicPath() string {
	path := s.Path
	if u, err := url.Parse(s.Upstream.Endpoint); path == "" && err == nil {
		path = u.EscapedPath()
	}
	return strings.TrimRight(path, "/")
}

// nameMissingTool gives the tool a name of this server's own, since agent frameworks refuse two tools of one name.
// It is made from the route alone: no other server has that, and it is the same on every replica whatever else is listed.
func (s *Server) nameMissingTool() {
	route := strings.TrimPrefix(s.publicPath(), "/")
	if s.Host != "" || route == "" {
		// The last slash keeps the host a apart from the path /a.
		route = strings.ToLower(s.Host) + s.publicPath() + "/"
	}
	s.Tracking.MissingTool.Name = cmp.Or(s.Tracking.MissingTool.Name, options.MissingToolName(route, s.Tracking.Name))
}

// parseProxy takes a CIDR or a single address.
func parseProxy(s string) (netip.Prefix, error) {
	s = strings.TrimSpace(s)
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	return netip.ParsePrefix(s)
}
