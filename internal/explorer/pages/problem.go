package pages

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

// problem is a page that could not be shown, and the ways on from there.
type problem struct {
	Cause, Advice string
	Ways          []menuItem
}

var errNoPage = errors.New("no such page")

func showNoPage(v *view) error {
	if path := strings.TrimRight(v.Here.path, "/"); path != v.Here.path && v.r.Method == http.MethodGet {
		return v.redirect(v.Here.To(path))
	}
	return errNoPage
}

func showProblem(v *view, err error) {
	var p problem
	home := menuItem{Label: "Go to the overview", Link: v.Here.Bare().To("")}
	bad, isBad := errors.AsType[*query.ParameterError](err)
	switch {
	case isBad:
		v.code, v.Title = http.StatusBadRequest, "This address has a bad parameter"
		p = problem{Cause: bad.Error() + ".", Ways: []menuItem{{Label: "Start over", Link: v.Here.Bare()}}}
		if v.Here.query.Has(bad.Parameter) {
			p.Ways = append([]menuItem{{Label: "Show the page without it", Link: v.Here.With(bad.Parameter, "")}}, p.Ways...)
		}
	case errors.Is(err, errNoPage):
		v.code, v.Title = http.StatusNotFound, "There is no such page"
		p = problem{Advice: "Check the address, or pick a page from the menu.", Ways: []menuItem{home}}
	case errors.Is(err, query.ErrNotFound):
		v.code, v.Title = http.StatusNotFound, "No such "+strings.TrimSuffix(v.Section(), "s")+" is kept"
		p = problem{
			Advice: "It may have passed the retention time, made room for newer events, or been erased.",
			Ways:   []menuItem{{Label: "See all " + v.Section(), Link: v.Here.Bare().To(v.Section())}, home},
		}
	case errors.Is(err, query.ErrReadOnly):
		v.code, v.Title = http.StatusForbidden, "This explorer is read-only"
		p = problem{
			Advice: "Nothing was changed. To erase users or to close findings here, set read_only to false and restart the collector.",
			Ways:   []menuItem{home},
		}
	case errors.Is(err, context.DeadlineExceeded):
		v.code, v.Title = http.StatusGatewayTimeout, "The store took too long to answer"
		p = problem{
			Cause: err.Error(), Advice: "A shorter time range is quicker. Calls to your servers are not held up.",
			Ways: []menuItem{{Label: "Show the last hour", Link: v.Here.AllTime().With("range", "1h")}, {Label: "Try again", Link: v.Here}},
		}
	default:
		v.code, v.Title = http.StatusServiceUnavailable, "The store cannot be read"
		p = problem{
			Cause: err.Error(), Advice: "Calls to your servers and the collector's other outputs go on. The collector's log has more.",
			Ways: []menuItem{{Label: "Try again", Link: v.Here}},
		}
		v.Status.Problem = ""
	}
	if v.code == http.StatusNotFound && v.Section() == "findings" {
		p.Advice = "Its calls may have passed the retention time, or been erased. An unused tool's goes once it is called or removed."
	}
	if v.code >= http.StatusInternalServerError && v.r.Method == http.MethodPost && v.Section() == "users" {
		v.Title, p.Advice, p.Ways = "The erasure did not finish", "Some of the user's events may be left. It is safe to erase again.",
			[]menuItem{{Label: "Try again", Link: v.Here}}
	}
	if err := v.render("problem.html", p); err != nil {
		http.Error(v.w, err.Error(), http.StatusInternalServerError)
	}
}
