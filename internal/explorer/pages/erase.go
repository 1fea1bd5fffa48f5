package pages

import (
	"net/http"
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

type erasePage struct {
	explorer.User
	Events storage.UserEvents
	// Changed is set if the reader confirmed another number of events than there is now.
	Changed bool
}

func confirmErase(v *view) (err error) {
	if v.Status.ReadOnly {
		return query.ErrReadOnly
	}
	p := erasePage{Changed: v.code == http.StatusConflict}
	if p.User, err = findUser(v); err != nil {
		return err
	}
	if p.Events, err = v.queries.UserEvents(v.ctx, p.ID); err != nil {
		return err
	}
	// An erasure knows no filter, so the export that the page offers must have none.
	v.Title, v.Filter = "Erase a user", query.Filter{User: v.Filter.User}
	return v.render("erase.html", &p)
}

// erase needs no token, because the server in front of these pages refuses a form from another origin.
func erase(v *view) error {
	id := v.named("user")
	if id == "" {
		return query.ErrNotFound
	}
	events, err := v.queries.UserEvents(v.ctx, id)
	if err != nil {
		return err
	}
	// With no event left, this may be the second try of an erasure that has still to clean the store's file.
	confirmed := v.r.PostFormValue("events")
	if confirmed != "" && events.Count() > 0 && confirmed != strconv.FormatInt(events.Count(), 10) {
		v.code = http.StatusConflict
		return confirmErase(v)
	}
	n, err := v.queries.Erase(v.ctx, events)
	if err != nil {
		return err
	}
	return v.redirect(v.Here.Bare().To("users").With("erased", strconv.FormatInt(n, 10)))
}
