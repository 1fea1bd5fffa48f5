package clientconfig

import (
	"bytes"
	"errors"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func (d *document) readJSON(plain []byte) (*node, error) {
	if len(bytes.Trim(plain, whitespace)) == 0 {
		return &node{}, nil
	}
	// hujson wants a line end after a comment on the last line, which editors do not.
	if bytes.Contains(plain[bytes.LastIndexByte(plain, '\n')+1:], []byte("//")) {
		plain = append(plain, '\n')
	}
	value, err := hujson.Parse(plain)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: ") + " (read as JSON; the name of a TOML file ends in .toml)")
	}
	return d.jsonNode(&value), nil
}

func (d *document) jsonNode(v *hujson.Value) *node {
	n := &node{start: v.StartOffset, end: v.EndOffset}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = kindTable
		for i := range value.Members {
			name := &value.Members[i].Name
			m := &member{node: d.jsonNode(&value.Members[i].Value), key: d.jsonNode(name).text, keyStart: name.StartOffset}
			if m.key == keyCommand || m.key == keyPath {
				m.next, m.argsKey = m.end, d.separatorLike(m.keyStart)+`"args": `
			}
			n.members = append(n.members, m)
		}
	case *hujson.Array:
		n.kind = kindList
		for i := range value.Elements {
			n.items = append(n.items, d.jsonNode(&value.Elements[i]))
		}
	case hujson.Literal:
		if n.text = string(value); value.Kind() == '"' {
			n.kind, n.text = kindString, rawjson.String(value)
		}
	}
	return n
}
