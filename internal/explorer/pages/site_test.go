package pages

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/sqlite"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/listening"
	"github.com/otelcol-agentcat/collector/internal/redact"
)

// prefix is what a reverse proxy strips. Every test goes through it.
const prefix = "/team/explorer"

// site is the pages over a real store.
type site struct {
	t         *testing.T
	store     storage.Store
	handler   http.Handler
	addresses *listening.Directory
}

func newSite(t *testing.T, opts explorer.Options, records ...*event.Record) *site {
	t.Helper()
	store, err := sqlite.Open(sqlite.Options{Directory: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() }) // a test may have closed it
	addresses := new(listening.Directory)
	s := &site{t, store, http.StripPrefix(prefix, New(explorer.New(store, opts), addresses)), addresses}
	s.write(records...)
	return s
}

func (s *site) write(records ...*event.Record) {
	s.t.Helper()
	redactor := redact.Default()
	var entries []*storage.Entry
	for _, r := range records {
		// The session keeps the ID that the test gave it, which redaction would derive another from.
		session := r.SessionID
		require.NoError(s.t, redactor.Event(s.t.Context(), r))
		r.SessionID = session
		entries = append(entries, storage.NewEntry(r))
	}
	require.NoError(s.t, s.store.Write(s.t.Context(), entries))
}

func (s *site) in(t *testing.T) *site { return &site{t, s.store, s.handler, s.addresses} }

// page is a reply, as a browser would read it.
type page struct {
	element
	site   *site
	url    *url.URL
	status int
	header http.Header
}

func (s *site) request(method string, u *url.URL) page {
	s.t.Helper()
	require.True(s.t, strings.HasPrefix(u.Path, prefix+"/"), "%s leaves the prefix", u)
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, httptest.NewRequestWithContext(s.t.Context(), method, u.RequestURI(), http.NoBody))
	return page{parse(s.t, reply.Body), s, u, reply.Code, reply.Header()}
}

func (s *site) get(path string) page {
	s.t.Helper()
	u, err := url.Parse(prefix + path)
	require.NoError(s.t, err)
	return s.request(http.MethodGet, u)
}

func (p page) resolve(reference string) *url.URL {
	p.site.t.Helper()
	u, err := p.url.Parse(reference)
	require.NoError(p.site.t, err)
	return u
}

// follow gets what a link leads to, which must be there.
func (p page) follow(a element) page {
	p.site.t.Helper()
	next := p.site.request(http.MethodGet, p.resolve(a.attr("href")))
	require.Equal(p.site.t, http.StatusOK, next.status, "%s links to %s: %s", p.url, next.url, next.text())
	return next
}

// click follows the first link that has the text.
func (p page) click(text string) page {
	p.site.t.Helper()
	links := p.all("a")
	i := slices.IndexFunc(links, func(a element) bool { return strings.Contains(a.text(), text) })
	require.NotEqual(p.site.t, -1, i, "%s has no link %q", p.url, text)
	return p.follow(links[i])
}

// rows counts the rows of a list on all of its pages.
func (p page) rows() int {
	n := 0
	for _, body := range p.all("tbody") {
		n += len(body.all("tr"))
	}
	for _, a := range p.all("a") {
		if a.attr("rel") == "next" {
			return n + p.follow(a).rows()
		}
	}
	return n
}

type element struct{ *html.Node }

func parse(t *testing.T, r io.Reader) element {
	t.Helper()
	root, err := html.Parse(r)
	require.NoError(t, err)
	return element{root}
}

func (e element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// all finds elements by a selector of tags and classes, such as "tbody .badge".
func (e element) all(selector string) (found []element) {
	first, rest, nested := strings.Cut(selector, " ")
	for n := range e.Descendants() {
		class, byClass := strings.CutPrefix(first, ".")
		switch candidate := (element{n}); {
		case n.Type != html.ElementNode, byClass && !slices.Contains(strings.Fields(candidate.attr("class")), class), !byClass && n.Data != first:
		case nested:
			found = append(found, candidate.all(rest)...)
		default:
			found = append(found, candidate)
		}
	}
	return found
}

func (e element) text() string {
	var text strings.Builder
	for n := range e.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func (e element) texts(selector string) (texts []string) {
	for _, found := range e.all(selector) {
		texts = append(texts, found.text())
	}
	return texts
}

// number returns the whole number that is all of the element's text.
func (e element) number() (int, bool) {
	n, err := strconv.Atoi(strings.ReplaceAll(e.text(), ",", ""))
	return n, err == nil
}
