package sqlite

import (
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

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

type dictionaryStatements struct{ number, text, insert, least, all, remove string }

var dictionarySQL = func() (all [dictionaries]dictionaryStatements) {
	for d, table := range [dictionaries]string{names: "names", sessions: "sessions", users: "users"} {
		all[d] = dictionaryStatements{
			number: "SELECT id FROM " + table + " WHERE text = ?",
			text:   "SELECT text FROM " + table + " WHERE id = ?",
			insert: "INSERT INTO " + table + " (text) VALUES (?)",
			least:  "SELECT min(id) FROM " + table,
			all:    "SELECT id FROM " + table + " NOT INDEXED",
			remove: "DELETE FROM " + table + " WHERE id = ?",
		}
	}
	return all
}()

// number returns a text's number, if it has one.
func (c *conn) number(d dictionary, text string) (uint32, bool) {
	var id int64
	found := text == "" || c.query(dictionarySQL[d].number, text).scan(&id)
	return uint32(id), found
}

// least returns the least number in use, other than 0. No later number is less.
func (c *conn) least(d dictionary) uint32 {
	var id int64
	c.query(dictionarySQL[d].least).scan(&id)
	return uint32(id)
}

// text returns the text that has a number.
func (v *view) text(d dictionary, id uint32) string {
	text, known := v.texts[d][id]
	if known || id == 0 {
		return text
	}
	for row := range v.query(dictionarySQL[d].text, id).rows() {
		text = row.ColumnText(0)
	}
	if v.texts[d] == nil {
		v.texts[d] = map[uint32]string{}
	}
	v.texts[d][id] = text
	return text
}

// maxKnownTexts bounds the numbers that the writer remembers of each dictionary.
const maxKnownTexts = 4096

// intern returns a text's number, and gives it one if it has none.
func (w *writer) intern(d dictionary, text string) uint32 {
	id, known := w.numbers[d][text]
	if known {
		return id
	}
	if id, known = w.number(d, text); !known {
		w.exec(dictionarySQL[d].insert, text)
		id = uint32(w.db.LastInsertRowID())
	}
	if w.numbers[d] == nil || len(w.numbers[d]) >= maxKnownTexts {
		w.numbers[d] = map[string]uint32{}
	}
	w.numbers[d][text] = id
	return id
}

// forgetNames must follow whatever takes numbers away: a rollback or a removal.
func (w *writer) forgetNames() { w.numbers = [dictionaries]map[string]uint32{} }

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
		for row := range w.query(dictionarySQL[d].all).rows() {
			if id := row.ColumnInt64(0); !used[d].has(uint32(id) - least[d]) {
				unused = append(unused, id)
			}
		}
		for _, id := range unused {
			w.exec(dictionarySQL[d].remove, id)
		}
	}
	w.forgetNames()
}
