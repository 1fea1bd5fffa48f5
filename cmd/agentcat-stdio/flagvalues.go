package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track/options"
)

// byteSize is a flag with a number of bytes, or of a larger unit.
type byteSize int64

var units = []struct {
	name string
	size byteSize
}{{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"", 1}}

func (s byteSize) String() string {
	for _, unit := range units {
		if s >= unit.size && s%unit.size == 0 {
			return fmt.Sprintf("%d%s", s/unit.size, unit.name)
		}
	}
	return "0"
}

func (s *byteSize) Set(text string) error {
	for _, unit := range units {
		number, found := strings.CutSuffix(text, unit.name)
		if n, err := strconv.ParseUint(strings.TrimSpace(number), 10, 63); found && err == nil && byteSize(n) <= math.MaxInt64/unit.size {
			*s = byteSize(n) * unit.size
			return nil
		}
	}
	return errors.New("write a whole number of bytes, KiB, MiB or GiB, such as 256MiB")
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func setSizes(sizes *[]int) func(string) error {
	return func(list string) error {
		*sizes = nil
		for _, text := range splitList(list) {
			size, err := strconv.Atoi(text)
			if err != nil {
				return errors.New("write numbers of bytes, such as 4096,5000")
			}
			*sizes = append(*sizes, size)
		}
		return nil
	}
}

func addSource(sources *options.Sources) func(string) error {
	return func(text string) error { return sources.UnmarshalText([]byte(text)) }
}

func addNamedSource(named *map[string]options.Sources) func(string) error {
	*named = map[string]options.Sources{}
	return func(text string) error {
		key, source, found := strings.Cut(text, "=")
		if !found || key == "" {
			return errors.New("write it as key=source, such as env=value:prod")
		}
		sources := (*named)[key]
		err := sources.UnmarshalText([]byte(source))
		(*named)[key] = sources
		return err
	}
}
