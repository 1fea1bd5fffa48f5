package spool

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/hostguard"
)

// queue names the events of one project for one collector: "local" or "remote", then a hash of each. A collector
// may refuse a project, which must not hold up the others. The URL may hold a token, which must not be on the disk.
type queue string

func queueOf(collector, projectID string) queue {
	return queue(collectorPrefix(collector) + hash(strings.TrimSpace(projectID)))
}

// collectorPrefix is the same for each way to write one collector's URL.
func collectorPrefix(collector string) string {
	u, err := url.Parse(collector)
	if err != nil {
		u = &url.URL{Path: collector}
	}
	prefix, host := "remote-", hostguard.HostName(u.Host)
	if isThisMachine(host) {
		prefix = "local-"
	}
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return prefix + hash(u.Scheme+"://"+net.JoinHostPort(host, port)+strings.TrimRight(u.Path, "/")) + "-"
}

func isThisMachine(host string) bool {
	address, _ := netip.ParseAddr(host) // a name gives the zero address, which is not the unspecified one
	own, err := os.Hostname()
	return hostguard.IsLoopback(host) || address.IsUnspecified() || err == nil && strings.EqualFold(host, own)
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Selection says which events a [Reader] takes.
type Selection struct {
	prefixes []string
	projects []string
}

// DefaultCollector is where a wrapper posts if it is told nothing else.
const DefaultCollector = "http://localhost:4330"

// ForCollector selects the events that were meant for the collector at that base URL.
func ForCollector(collector string) Selection {
	return Selection{prefixes: []string{collectorPrefix(collector)}}
}

// ForEndpoint selects the events that were meant for the events endpoint that listens at a host and port, with those path tokens.
func ForEndpoint(host, port string, tokens []string) Selection {
	hosts := []string{host}
	if host == "" || isThisMachine(host) {
		own, _ := os.Hostname() // without one, no wrapper used it
		hosts = append(hosts, "localhost", "0.0.0.0", "::", own)
	}
	if len(tokens) == 0 {
		tokens = []string{""}
	}
	var s Selection
	for _, host := range hosts {
		for _, token := range tokens {
			rest := net.JoinHostPort(host, port) + "/" + token
			s.prefixes = append(s.prefixes, collectorPrefix("http://"+rest), collectorPrefix("https://"+rest))
		}
	}
	return s
}

// OfProjects narrows a selection to those projects, if any are given. "" stands for events that name no project.
func (s Selection) OfProjects(projects ...string) Selection { return Selection{s.prefixes, projects} }

func (s Selection) has(q queue) bool {
	isFor := func(prefix string) bool { return strings.HasPrefix(string(q), prefix) }
	isOf := func(project string) bool { return strings.HasSuffix(string(q), hash(project)) }
	return slices.ContainsFunc(s.prefixes, isFor) && (len(s.projects) == 0 || slices.ContainsFunc(s.projects, isOf))
}

const droppedSuffix = ".dropped"

// dropped returns how many events of the queue the size limit has cost.
func (f folder) dropped(q queue) int {
	text, _ := os.ReadFile(f.path(string(q) + droppedSuffix)) // no file, no loss
	n, _ := strconv.Atoi(string(text))
	return n
}

func (f folder) addDropped(q queue, n int) error {
	return os.WriteFile(f.path(string(q)+droppedSuffix), strconv.AppendInt(nil, int64(f.dropped(q)+n), 10), 0o600)
}
