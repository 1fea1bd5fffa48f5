package sqlite

import "github.com/otelcol-agentcat/collector/internal/explorer/storage"

// dictionary is a table that numbers texts.
type dictionary int

const (
	names dictionary = iota
	sessions
	users
	dictionaries
)

func dictionaryOf(d storage.Dimension) dictionary {
	switch d {
	case storage.BySession:
		return sessions
	case storage.ByUser:
		return users
	}
	return names
}

var dictionaryTables = [dictionaries]string{names: "names", sessions: "sessions", users: "users"}

type numberKey struct {
	dictionary
	id uint32
}

// number returns a text's number, if it has one.
func (c *conn) number(d dictionary, text string) (uint32, bool) {
	var id int64
	found := text == "" || c.query("SELECT id FROM "+dictionaryTables[d]+" WHERE text = ?", text).scan(&id)
	return uint32(id), found
}

// least returns the least number in use, other than 0. No later number is less.
func (c *conn) least(d dictionary) uint32 {
	var id int64
	c.query("SELECT min(id) FROM " + dictionaryTables[d]).scan(&id)
	return uint32(id)
}

// text returns the text that has a number.
func (v *view) text(d dictionary, id uint32) string {
	text, known := v.texts[numberKey{d, id}]
	if known || id == 0 {
		return text
	}
	for row := range v.query("SELECT text FROM "+dictionaryTables[d]+" WHERE id = ?", id).rows() {
		text = row.ColumnText(0)
	}
	v.texts[numberKey{d, id}] = text
	return text
}

// intern returns a text's number, and gives it one if it has none.
func (w *writer) intern(d dictionary, text string) uint32 {
	if id, known := w.number(d, text); known {
		return id
	}
	w.exec("INSERT INTO "+dictionaryTables[d]+" (text) VALUES (?)", text)
	return uint32(w.db.LastInsertRowID())
}

// removeUnusedTexts removes the texts that no event has. It reads every segment, and so comes once after many removals.
func (w *writer) removeUnusedTexts() {
	var used [dictionaries]bitset
	var least [dictionaries]uint32
	for d := range dictionaries {
		least[d] = w.least(d)
	}
	mark := func(d dictionary, id uint32) {
		if id != 0 {
			used[d].add(id - least[d])
		}
	}
	v := w.view()
	for _, header := range v.segments() {
		seg := v.open(header)
		for c := range seg.cells() {
			for d := range cellDimensions {
				mark(names, c.name(d))
			}
		}
		for d, col := range map[dictionary]column{sessions: sessionColumn, users: userColumn} {
			for ids, i := seg.uint32s(col), 0; i < ids.len(); i++ {
				mark(d, ids.at(i))
			}
		}
	}
	for d := range dictionaries {
		var unused []int64
		for row := range w.query("SELECT id FROM " + dictionaryTables[d] + " NOT INDEXED").rows() {
			if id := row.ColumnInt64(0); !used[d].has(uint32(id) - least[d]) {
				unused = append(unused, id)
			}
		}
		for _, id := range unused {
			w.exec("DELETE FROM "+dictionaryTables[d]+" WHERE id = ?", id)
		}
	}
}
