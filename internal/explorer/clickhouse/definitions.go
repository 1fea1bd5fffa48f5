package clickhouse

import (
	"context"
	"fmt"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

type storedDefinition struct {
	Server        string         `json:"server"`
	ServerVersion string         `json:"server_version"`
	Tool          string         `json:"tool"`
	Digest        string         `json:"digest"`
	Source        storage.Source `json:"source"`
	Bytes         int64          `json:"bytes"`
	First         int64          `json:"first_us"`
	Last          int64          `json:"last_us"`
	JSON          string         `json:"json"`
}

func storeDefinition(d *storage.Definition) storedDefinition {
	return storedDefinition{
		d.Server, d.ServerVersion, d.Tool, d.Digest, d.Source, d.Bytes, d.First.UnixMicro(), d.Last.UnixMicro(), string(d.JSON),
	}
}

// Definitions implements storage.Store.
func (s *Store) Definitions(ctx context.Context, server, tool string) ([]storage.Definition, error) {
	var p parameters
	var conditions []string
	columns := "server, server_version, tool, digest, source, bytes, first_us, last_us"
	if server != "" {
		conditions = append(conditions, "server = "+p.text(server))
	}
	if tool != "" {
		columns, conditions = columns+", json", append(conditions, "tool = "+p.text(tool))
	}
	if oldest := s.oldest(); !oldest.IsZero() {
		conditions = append(conditions, fmt.Sprint("last_us >= ", oldest.UnixMicro()))
	}
	stored, err := query[storedDefinition](ctx, s, "SELECT "+columns+" FROM "+s.table("definitions")+" FINAL WHERE "+allOf(conditions), p)
	var definitions []storage.Definition
	for _, d := range stored {
		definition := storage.Definition{
			Server: d.Server, ServerVersion: d.ServerVersion, Tool: d.Tool, Digest: d.Digest, Source: d.Source, Bytes: d.Bytes,
			First: timeOf(d.First), Last: timeOf(d.Last),
		}
		if d.JSON != "" {
			definition.JSON = []byte(d.JSON)
		}
		definitions = append(definitions, definition)
	}
	return definitions, err
}
