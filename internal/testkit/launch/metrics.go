package launch

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Metrics is a page in Prometheus' text format.
type Metrics string

// scraper asks for no compression, which would count for the collector's CPU in a benchmark.
var scraper = &http.Client{Transport: &http.Transport{DisableCompression: true, DisableKeepAlives: true}}

// Scrape reads the page at url.
func Scrape(url string) (Metrics, error) {
	resp, err := scraper.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	return Metrics(page), err
}

// Sum adds up the series of that name which have all the labels, each written like reason="loop".
func (m Metrics) Sum(name string, labels ...string) float64 {
	sum := 0.0
	for line := range strings.Lines(string(m)) {
		rest, named := strings.CutPrefix(strings.TrimSpace(line), name)
		if named && strings.IndexAny(rest, "{ ") == 0 && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(rest, label) }) {
			value, _ := strconv.ParseFloat(rest[strings.LastIndexByte(rest, ' ')+1:], 64)
			sum += value
		}
	}
	return sum
}
