package scan

import (
	"bytes"
	"strings"
)

// Columns is what the header of a table says about its cells, in whichever format the table is written.
type Columns struct {
	keys   *keys
	labels []Label
	// name and value are the columns of a table of settings, where each row has a label of its own, or else -1.
	name, value int
}

// nameColumns, as the last part of a heading, hold the names of settings.
var nameColumns = wordsOf("name key variable setting parameter property field option header attribute secret")

// ColumnsOf reads a header of n headings, and reports whether a cell below it can be a secret.
func (s *Scanner) ColumnsOf(n int, heading func(int) []byte) (Columns, bool) {
	c := Columns{keys: &s.keys, labels: make([]Label, n), name: -1, value: -1}
	labelled := false
	for i := range n {
		if len(heading(i)) > maxLabelLength {
			continue
		}
		c.labels[i] = s.CellLabel(heading(i))
		form := Canonical(string(heading(i)), true)
		switch last := form[strings.LastIndexByte(form, '-')+1:]; {
		case last == "value" && c.name >= 0 && c.value < 0:
			c.value = i
			// Beside a value, "Secret" heads the names.
			if len(heading(c.name)) == len("secret") {
				c.labels[c.name] = Label{}
			}
		case nameColumns[last] && c.value < 0:
			c.name = i
		}
		labelled = labelled || c.labels[i].MayHide()
	}
	return c, labelled || c.value >= 0
}

// Hides reports whether cell i of a row needs a mask. The function returns the text of any cell up to i.
func (c Columns) Hides(i int, cell func(int) []byte) bool {
	switch {
	case i >= len(c.labels):
		return false
	case i == c.value && !c.labels[i].Exists():
		return c.keys.CellLabel(cell(c.name)).HidesCell(cell(i))
	}
	return c.labels[i].MayHide() && c.labels[i].HidesCell(cell(i))
}

func (c Columns) appendSecrets(found []match, text []byte, row []span) []match {
	for i, cell := range row {
		if c.Hides(i, func(n int) []byte { return row[n].of(text) }) {
			found = appendSecret(found, cell.start, cell.end)
		}
	}
	return found
}

// commonHeadings tell a header that starts with a label from a row of a label and its value.
var commonHeadings = wordsOf(`login created updated modified notes note comment value values host site service description purpose meaning`)

// IsCommonHeading reports whether text is a usual name for a column, and so is no password.
func (k *keys) IsCommonHeading(text []byte) bool {
	last := text[letter.start(text, len(text), maxLabelLength):]
	return isWords(bytes.TrimPrefix(text, []byte("+"))) &&
		(commonHeadings.has(last) || properties.has(last) || len(last) < len(text) && k.CellLabel(text).Exists())
}

// IsHeading reports whether text can be the name of a column.
func IsHeading(text []byte) bool {
	return isHeading(text) && !looksRandom(text) || isHeading(text) && isIdentifiers(text) && !digit.at(text, 0)
}

// IsSecretEntry reports whether the second of two items needs a mask, where nothing but the label in the first says that they are a pair.
func (k *keys) IsSecretEntry(l Label, value []byte) bool {
	_, isCredentials := afterScheme(value, 0)
	return l.HidesCell(value) && !k.IsCommonHeading(value) &&
		(l.chosen || isCredentials || !blank.within(value) || bytes.Contains(value, []byte("; ")))
}
