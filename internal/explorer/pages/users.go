package pages

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
)

type usersPage struct {
	query.List[explorer.User]
	Most int64
	// Erased says what an erasure removed, when it led here.
	Erased string
}

func showUsers(v *view) error {
	v.Title = "Users"
	v.order = order{keys: []string{"calls", "errors", "first_seen", "last_seen"}}
	var p usersPage
	if n, err := strconv.ParseInt(v.Here.Get("erased"), 10, 64); err == nil {
		p.Erased, v.Here = counted(n, "event"), v.Here.With("erased", "")
	}
	err := gather(v.loadChoices, func() (err error) {
		p.List, err = v.queries.Users(v.ctx, v.Filter, v.pageOf(50))
		return err
	})
	if err != nil {
		return err
	}
	p.Most = most(p.Items, func(u *explorer.User) int64 { return u.Calls })
	return v.render("users.html", &p)
}
