package prometheus

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// server is a running Prometheus, by its origin.
type server string

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(harness.Path(t, name))
	require.NoError(t, err)
	return string(text)
}

// startPrometheus runs the shipped configuration at a faster pace, and waits until it has scraped the calls' port.
func startPrometheus(t *testing.T, calls string, collectors ...string) server {
	dir, address := t.TempDir(), harness.FreeAddress(t)
	config := strings.NewReplacer(
		"15s", "1s", "rules.yaml", harness.Path(t, "deploy/prometheus/rules.yaml"),
		"localhost:8889", calls, "localhost:8888", strings.Join(collectors, `", "`),
	).Replace(read(t, "deploy/prometheus/prometheus.yaml"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yaml"), []byte(config), 0o600))

	cmd := exec.Command("prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address="+address, "--log.level=warn")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })

	s := server("http://" + address)
	s.await(t, `sum(up{job="agentcat-calls"})`, 1)
	return s
}

// await waits until a query gives this one value.
func (s server) await(t *testing.T, query string, want float64) {
	harness.Until(t, fmt.Sprint(query, " is ", want), func() bool {
		got, err := s.query(query, "")
		return err == nil && maps.Equal(got, values{"": want})
	})
}

// values are a query's result. A key has a series' label values in the order of the labels' names, without job and instance.
type values map[string]float64

func get[T any](s server, path string, query url.Values) (T, error) {
	var reply struct{ Data T }
	resp, err := http.Get(string(s) + "/api/v1/" + path + "?" + query.Encode())
	if err != nil {
		return reply.Data, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(resp.Body)
		return reply.Data, fmt.Errorf("%s: %s", resp.Status, body)
	}
	err = json.NewDecoder(resp.Body).Decode(&reply)
	return reply.Data, err
}

// query evaluates at a time in Unix seconds, or now if that is empty.
func (s server) query(query, at string) (values, error) {
	data, err := get[struct {
		Result []struct {
			Metric map[string]string
			Value  [2]json.RawMessage
		}
	}](s, "query", url.Values{"query": {query}, "time": {at}})
	if err != nil {
		return nil, err
	}
	result := values{}
	for _, series := range data.Result {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(series.Metric)) {
			if name != "__name__" && name != "job" && name != "instance" {
				labels = append(labels, series.Metric[name])
			}
		}
		value, err := strconv.ParseFloat(strings.Trim(string(series.Value[1]), `"`), 64)
		if err != nil {
			return nil, err
		}
		result[strings.Join(labels, " ")] += value
	}
	return result, nil
}

// lastScrape is a time at which rate() has nothing to extrapolate, so that its results are exact.
func (s server) lastScrape() (string, error) {
	at, err := s.query(`max(timestamp(up{job="agentcat-calls"}))`, "")
	return strconv.FormatFloat(at[""], 'f', 3, 64), err
}
