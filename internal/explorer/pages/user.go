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
	Tools    query.List[explorer.Tool]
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
	if len(users.Items) == 0 {
		return explorer.User{}, cmp.Or(err, query.ErrNotFound)
	}
	return users.Items[0], nil
}

func showUser(v *view) (err error) {
	p := userPage{Trends: trends{view: v}}
	if p.User, err = findUser(v); err != nil {
		return err
	}
	if err := v.fitSearch(); err != nil {
		return err
	}
	v.Title = cmp.Or(p.Name, p.ID)
	few := query.Page{Limit: 10}
	err = query.InParallel(v.ctx, v.loadChoices, p.Trends.load,
		into(&p.Tools, v.queries.Tools, v.Filter, few), into(&p.Sessions, v.queries.Sessions, v.Filter, few))
	if err != nil {
		return err
	}
	return v.render("user.html", &p)
}
