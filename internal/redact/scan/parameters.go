package scan

import "strconv"

// maxStatement is how much of a statement is searched for parameters.
const maxStatement = 64 << 10

// SecretParameters returns the indexes, from 0, of the parameters that an SQL statement puts into a secret's
// column or compares with one, as in INSERT INTO u (password) VALUES ($1) and SET password = ?.
func (s *Scanner) SecretParameters(sql []byte) (indexes []int) {
	if sql = sql[:min(len(sql), maxStatement)]; !s.keywords.in(sql) {
		return nil
	}
	// secret holds the values of the latest INSERT that are under a secret's column, in order.
	var secret []span
	for i, unnumbered, inserted := 0, 0, 0; i < len(sql); i++ {
		index := unnumbered
		switch c, number := sql[i], digit.end(sql, i+1); {
		case c == '\'':
			i = sqlStringEnd(sql, i)
			continue
		case c == '(' && i >= inserted:
			secret, inserted = s.secretValues(sql, i)
			continue
		case (c == '$' || c == '?' || c == ':') && number > i+1:
			n, _ := strconv.Atoi(string(sql[i+1 : number]))
			index = n - 1
		case c == '?', hasAt(sql, i, "%s"):
			unnumbered++
		default:
			continue
		}
		for len(secret) > 0 && secret[0].end <= i {
			secret = secret[1:]
		}
		operator := blank.start(sql, i, 8) - 1
		if len(secret) > 0 && secret[0].start <= i || byteAt(sql, operator) == '=' && s.LabelOf(keyBefore(sql, operator).of(sql)).namesSecret() {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// secretValues returns the values under a secret's column, if an INSERT's columns open at i, and where its values end.
func (s *Scanner) secretValues(sql []byte, i int) (secret []span, end int) {
	columns, end, ok := s.insertColumns(sql, i)
	if !ok {
		return nil, end
	}
	end = eachTuple(sql, end, func(row []span) {
		for n, cell := range row[:min(len(row), len(columns.labels))] {
			if columns.labels[n].namesSecret() {
				secret = append(secret, cell)
			}
		}
	})
	return secret, end
}
