// Package userfile finds and reads agentcat/redact.yaml: a user's own redaction, which the local set-up and every
// agentcat-stdio apply. It has the keys of the agentcat_redact processor, without what needs a collector to be understood.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/go-viper/mapstructure/v2"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/settings"
)

// Path returns the file's place in the user's configuration directory.
func Path() (string, error) {
	directory := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(directory) {
		// Not os.UserConfigDir: the home directory is all that every MCP client passes on to a server.
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		switch directory = filepath.Join(home, ".config"); runtime.GOOS {
		case "darwin":
			directory = filepath.Join(home, "Library", "Application Support")
		case "windows":
			directory = filepath.Join(home, "AppData", "Roaming")
		}
	}
	return filepath.Join(directory, "agentcat", "redact.yaml"), nil
}

// File is a redact.yaml that has been understood. It is safe for concurrent use.
type File struct {
	// YAML is the file's content, which can stand as the processor's configuration.
	YAML []byte

	keys     settings.Keys
	redactor *redact.Redactor
	// rules are those of keys, compiled.
	rules []*redact.Rule
}

// Default returns what an empty file says.
func Default() *File {
	file := &File{redactor: redact.Default()}
	file.keys.SetDefaults()
	return file
}

// Read returns the file at path, or nil if there is none. An error names the file, and the line or the key.
func Read(path string) (*File, error) { return Reread(path, nil) }

// Reread is like Read, but returns last if the file has not changed.
func Reread(path string, last *File) (*File, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s is a link to nothing", path)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if last != nil && bytes.Equal(last.YAML, content) {
		return last, nil
	}
	file, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	return file, nil
}

func parse(content []byte) (*File, error) {
	values, err := readYAML(content)
	if err != nil {
		return nil, err
	}
	file := &File{YAML: content}
	file.keys.SetDefaults()
	// A list replaces the default one. The decoder would write over its first items, and keep the others.
	defaults := file.keys
	file.keys.Detectors, file.keys.Session.FromAttributes = nil, nil
	var read mapstructure.Metadata
	// These are the collector's settings of the same library, so that both read a value alike.
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result:     &file.keys,
		Metadata:   &read,
		MatchName:  func(key, field string) bool { return key == field },
		DecodeHook: mapstructure.ComposeDecodeHookFunc(mapstructure.StringToSliceHookFunc(","), mapstructure.TextUnmarshallerHookFunc()),
	})
	if err == nil {
		err = decoder.Decode(values)
	}
	if err != nil {
		return nil, err
	}
	if len(read.Unused) > 0 {
		return nil, fmt.Errorf("there is no key %q: write the keys of the agentcat_redact processor, such as rules, at the top of the file",
			slices.Min(read.Unused))
	}
	if file.keys.Detectors == nil {
		file.keys.Detectors = defaults.Detectors
	}
	if file.keys.Session.FromAttributes == nil {
		file.keys.Session = defaults.Session
	}
	for i, rule := range file.keys.Rules {
		if rule.When != "" {
			return nil, fmt.Errorf("rules::%d::when: only a collector's own configuration can have a condition: choose calls by tools", i)
		}
	}
	options, rules, err := file.keys.Compile()
	if err != nil {
		return nil, err
	}
	file.redactor, file.rules = redact.New(options), rules
	return file, nil
}

func readYAML(content []byte) (values map[string]any, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var document, next yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The collector would skip a further document, and its rules with it.
	for err := decoder.Decode(&next); !errors.Is(err, io.EOF); err = decoder.Decode(&next) {
		if err != nil {
			return nil, err
		}
		if next.Content[0].ShortTag() != "!!null" {
			return nil, fmt.Errorf("line %d: --- starts a second document: remove it", next.Line)
		}
	}
	if top := document.Content[0]; top.Kind != yaml.MappingNode && top.ShortTag() != "!!null" {
		return nil, fmt.Errorf("line %d: the file must start with a key and a colon, as in \"rules:\"", top.Line)
	}
	if err := unescape(&document); err != nil {
		return nil, err
	}
	err = document.Decode(&values)
	return values, err
}

// unescape reads $$ as the collector does. It refuses ${…}, since an MCP client hides most variables from its servers.
func unescape(n *yaml.Node) error {
	if strings.Contains(strings.ReplaceAll(n.Value, "$$", ""), "${") {
		return fmt.Errorf("line %d: this file cannot use ${…}: write the value itself", n.Line)
	}
	n.Value = strings.ReplaceAll(n.Value, "$$", "$")
	for _, child := range n.Content {
		if err := unescape(child); err != nil {
			return err
		}
	}
	return nil
}
