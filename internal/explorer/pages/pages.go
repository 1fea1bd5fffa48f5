// Package pages is the explorer's face for people: HTML from html/template, charts drawn as SVG, and one small script.
//
// Each page has a handler beside its template, but those that show only one list, which listPage makes. In every
// template, $ is the request's view and .It is what the template shows. Links are relative, so the pages work under any
// path prefix. The content security policy forbids inline script and style, so sizes that depend on data are SVG attributes.
package pages

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"html/template"
	"net/http"
	"path"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/listening"
)

//go:embed *.html
var templateFiles embed.FS

// The templates are parsed at first use, which spares a collector that has no explorer.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "*.html"))
})

// New returns the handler of all pages and their assets. It does not check Host or Origin: the caller must.
func New(queries *explorer.Queries, addresses *listening.Directory) http.Handler {
	handler := func(show func(*view) error) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			v := newView(w, r, queries)
			v.addresses = addresses
			if err := v.serve(show); err != nil {
				showProblem(v, err)
			}
		}
	}
	mux := http.NewServeMux()
	for pattern, show := range map[string]func(*view) error{
		"GET /{$}":                   counting(showOverview),
		"GET /findings":              showFindings,
		"GET /findings/{id}":         showFinding,
		"POST /findings/{id}":        setStatus,
		"GET /tools":                 counting(listPage("Tools", "tools.html", queries.Toolset, 100, toolOrder)),
		"GET /tools/{server}/{tool}": showTool,
		"GET /sessions":              counting(listPage("Sessions", "sessions.html", queries.Sessions, 50, sessionOrder)),
		"GET /sessions/{session}":    showReplay,
		"GET /events":                showEvents,
		"GET /events/{id}":           showEvent,
		"GET /errors":                counting(showErrors),
		"GET /missing":               counting(listPage("Missing tools", "missing.html", queries.Missing, 20, order{})),
		"GET /clients":               counting(listPage("Clients", "clients.html", queries.Clients, 50, clientOrder)),
		"GET /users":                 counting(showUsers),
		"GET /users/{user}":          showUser,
		"GET /users/{user}/erase":    confirmErase,
		"POST /users/{user}/erase":   erase,
		"GET /releases":              counting(showReleases),
		"GET /redactions":            counting(listPage("Redactions", "redactions.html", queries.Redactions, 100, redactionOrder)),
		"/":                          showNoPage,
	} {
		mux.Handle(pattern, handler(show))
	}
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The mux would redirect to the clean path, and so out of a proxy's prefix.
		if escaped := r.URL.EscapedPath(); path.Clean(escaped) != escaped {
			handler(showNoPage)(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// part is the data of a template.
type part struct {
	*view
	It any
}

// Part hands a value to another template.
func (v *view) Part(it any) part { return part{v, it} }

// render writes a whole page or nothing, so that a failure can still set the status.
func (v *view) render(name string, it any) error {
	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, v.Part(it)); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(v.code, http.StatusOK))
	_, _ = page.WriteTo(v.w) // the reader may have left
	return nil
}

// redirect keeps the address relative, which http.Redirect would not.
func (v *view) redirect(to link) error {
	v.w.Header().Set("Location", to.String())
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// question is a query that takes a filter and a page.
type question[T any] func(context.Context, query.Filter, query.Page) (T, error)

// into makes a part for query.InParallel, which keeps a question's answer.
func into[T any](answer *T, ask question[T], f query.Filter, p query.Page) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		*answer, err = ask(ctx, f, p)
		return err
	}
}
