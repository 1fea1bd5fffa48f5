package pages

import "time"

// cutSearch says that a page has only the calls that its search had time for.
type cutSearch struct {
	Since   time.Time
	Earlier link
}

// counting is for a page of figures.
func counting(show func(*view) error) func(*view) error {
	return func(v *view) error {
		if err := v.fitSearch(); err != nil {
			return err
		}
		return show(v)
	}
}

// fitSearch narrows the page, with its links and its form, to the time that its search gets through.
func (v *view) fitSearch() error {
	reached, err := v.queries.SearchedTo(v.ctx, v.Filter)
	if err != nil || reached.IsZero() {
		return err
	}
	v.CutSearch = &cutSearch{Since: reached, Earlier: v.Here.between(v.Filter.From, reached)}
	v.Filter.From = reached
	v.Here, v.Scope = v.Here.between(reached, v.Filter.To), v.Scope.between(reached, v.Filter.To)
	return nil
}
