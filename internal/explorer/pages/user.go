package pages

import (
	"cmp"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

type userPage struct {
	explorer.User
	Trends   trends
	Sessions query.List[explorer.Session]
	Tools    toolTable
}

// findUser returns the user that the path names, with the figures of all that is kept.
func findUser(v *view) (explorer.User, error) {
	id := v.named("user")
	if id == "" {
		return explorer.User{}, query.ErrNotFound
	}
	all := query.Filter{User: query.Exactly(id)}
	v.Filter.User, v.Scope = all.User, v.Scope.With("user", all.User)
	users, err := v.queries.Users(v.ctx, all, query.Page{Limit: 1})
	switch {
	case err != nil:
		return explorer.User{}, err
	case len(users.Items) > 0:
		return users.Items[0], nil
	}
	// A user who made no call may still have other events, and must be erasable.
	rows, err := v.queries.Rows(v.ctx, all, query.Page{Limit: 1})
	if len(rows.Items) == 0 {
		return explorer.User{}, cmp.Or(err, query.ErrNotFound)
	}
	return explorer.User{ID: rows.Items[0].User, Name: rows.Items[0].UserName}, nil
}

func showUser(v *view) (err error) {
	var p userPage
	if p.User, err = findUser(v); err != nil {
		return err
	}
	if err := v.fitSearch(); err != nil {
		return err
	}
	v.Title = cmp.Or(p.Name, p.ID)
	few := query.Page{Limit: 10}
	err = gather(
		v.loadChoices,
		func() error { return p.Trends.load(v) },
		func() error { return p.Tools.load(v, few) },
		func() (err error) { p.Sessions, err = v.queries.Sessions(v.ctx, v.Filter, few); return err },
	)
	if err != nil {
		return err
	}
	return v.render("user.html", &p)
}
