package pages

import (
	"context"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

type eventsPage struct {
	query.List[storage.Row]
	Live        bool
	OldestFirst bool
	// Matches has where a search found each event, by its ID.
	Matches map[string][]search.Match
	// Count is the number of events that started Since, by which a live tail knows how many it did not show.
	Since string
	Count int64
}

func showEvents(v *view) error {
	v.Title = "Events"
	p := eventsPage{Live: v.Here.Get("live") != ""}
	filter, page := v.Filter, v.Page
	// A session's events come oldest first.
	inSession := filter.Session != ""
	if p.Live {
		page.Cursor, page.Reverse = "", inSession
		// Events from a sender whose clock is wrong would stay on top of the tail.
		if filter.To.IsZero() && filter.From.Before(v.now) {
			filter.To = v.now.Add(day)
		}
	}
	p.OldestFirst = inSession != page.Reverse
	load := func(ctx context.Context) (err error) {
		if p.List, err = v.queries.Rows(ctx, filter, page); err == nil {
			p.Matches, err = v.queries.Matches(ctx, filter, p.Items)
		}
		return err
	}
	// Of the rows and the count, the one that is read later has an event that arrives in between. In these orders, such
	// an event is never taken for one that was passed over.
	if since := v.r.Header.Get(tailHeader); since != "" {
		if err := p.countSince(v, filter, since); err != nil {
			return err
		}
		if err := load(v.ctx); err != nil {
			return err
		}
		return v.render("event rows", p)
	}
	if err := query.InParallel(v.ctx, load, v.loadChoices); err != nil {
		return err
	}
	if p.Live {
		since := v.now.Add(-tailReach).Truncate(time.Second)
		if filter.From.After(since) {
			since = filter.From
		}
		if err := p.countSince(v, filter, since.UTC().Format(time.RFC3339Nano)); err != nil {
			return err
		}
	}
	return v.render("events.html", p)
}

// tailReach is how long before a tail was opened an event may have started, for the tail to notice that it missed it.
const tailReach = time.Hour

func (p *eventsPage) countSince(v *view, f query.Filter, since string) (err error) {
	if f.From, err = time.Parse(time.RFC3339, since); err != nil {
		return &query.ParameterError{Parameter: tailHeader, Reason: "must be an RFC 3339 time"}
	}
	if p.Since = since; f.To.IsZero() || f.From.Before(f.To) {
		p.Count, err = v.queries.Count(v.ctx, f)
	}
	return err
}

// tailHeader is how the script asks for the rows alone. Its value is the page's Since.
const tailHeader = "Explorer-Tail"
