package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-agentcat/collector/internal/track/options"
)

// ParseServers reads and validates the content of servers_file: a YAML list, by itself or under the key servers.
// It may refer to the environment as the collector's configuration does.
func (c *Config) ParseServers(ctx context.Context, content []byte, logger *zap.Logger) ([]Server, error) {
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:          []string{listScheme + ":"},
		DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{
			envprovider.NewFactory(),
			confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return listProvider(content) }),
		},
		ProviderSettings: confmap.ProviderSettings{Logger: logger},
	})
	if err != nil {
		return nil, err
	}
	conf, err := resolver.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	var list struct {
		Servers []Server `mapstructure:"servers"`
	}
	if err := conf.Unmarshal(&list); err != nil {
		return nil, err
	}
	errs := []error{confmap.Validate(list), c.checkServers(list.Servers)}
	for i := range list.Servers {
		for j := range c.Servers {
			if at := list.Servers[i].place(); at == c.Servers[j].place() {
				errs = append(errs, fmt.Errorf("servers::%d: entry %d of the gateway's own servers is on path %q too: "+
					"give one of them another path or host", i, j, at.path))
			}
		}
	}
	return list.Servers, errors.Join(errs...)
}

const listScheme = "servers"

// listProvider gives confmap a file's content. Its own file provider takes no list.
type listProvider []byte

func (p listProvider) Retrieve(context.Context, string, confmap.WatcherFunc) (*confmap.Retrieved, error) {
	var parsed any
	for documents := yaml.NewDecoder(bytes.NewReader(p)); ; {
		var next any
		err := documents.Decode(&next)
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return nil, err
		case parsed == nil:
			parsed = next
		case next != nil:
			return nil, errors.New("it has several YAML documents: remove the --- between them")
		}
	}
	if keys, ok := parsed.(map[string]any); ok && len(keys) == 1 {
		parsed = keys["servers"]
	}
	// An empty file is more likely one that is being written than a wish for no servers.
	if _, ok := parsed.([]any); !ok {
		return nil, errors.New(`it must be a list of servers, each starting like "- upstream:", or [] for none`)
	}
	return confmap.NewRetrieved(map[string]any{"servers": parsed})
}

func (listProvider) Scheme() string                 { return listScheme }
func (listProvider) Shutdown(context.Context) error { return nil }

// place is where a server is reached. No two servers have the same.
type place struct{ host, path string }

func (s *Server) place() place { return place{strings.ToLower(s.Host), cmp.Or(s.publicPath(), "/")} }

// checkServers checks what concerns several servers of a list, or a server and the listener.
func (c *Config) checkServers(servers []Server) error {
	var errs []error
	seen := map[place]int{}
	for i := range servers {
		s := &servers[i]
		if first, taken := seen[s.place()]; taken {
			errs = append(errs, fmt.Errorf("servers: entries %d and %d are both on path %q: give one of them another path or host",
				first, i, s.place().path))
		}
		seen[s.place()] = i
		if c.ServerConfig.Auth.HasValue() {
			continue
		}
		_, replaced := s.Upstream.Headers.Get("Authorization")
		_, replacedLower := s.Upstream.Headers.Get("authorization")
		if s.Tracking.Uses(options.SourceJWT) && (replaced || replacedLower || s.Upstream.Auth.HasValue()) {
			errs = append(errs, fmt.Errorf("servers::%d: a jwt: source needs somebody to verify the caller's token, but upstream replaces it: "+
				"set auth on the gateway", i))
		}
		if s.Tracking.Uses(options.SourceAuth) {
			errs = append(errs, fmt.Errorf("servers::%d: an auth: source needs an authenticator: set auth on the gateway, or use a jwt: source", i))
		}
	}
	return errors.Join(errs...)
}
