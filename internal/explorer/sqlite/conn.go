package sqlite

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/ncruces/go-sqlite3"
)

// conn is a connection that keeps its statements, and its first error as bufio.Writer does: after one, every
// statement does nothing and returns no rows. So a transaction is checked once, at its end.
type conn struct {
	db         *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
	err        error
	// broken is set if the connection cannot be used again.
	broken bool
}

func openConn(path, pragmas string) (*conn, error) {
	// Without OPEN_URI, a question mark in the path is a character like any other.
	db, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, statements: map[string]*sqlite3.Stmt{}}
	// A container may have no directory for temporary files.
	if c.script("PRAGMA busy_timeout = 5000; PRAGMA temp_store = MEMORY; " + pragmas); c.err != nil {
		return nil, errors.Join(c.err, c.close())
	}
	return c, nil
}

func (c *conn) close() error {
	for _, stmt := range c.statements {
		_ = stmt.Close() // it repeats the statement's last error
	}
	return c.db.Close()
}

func (c *conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// transaction runs do between begin and a commit, or a rollback if anything failed.
func (c *conn) transaction(ctx context.Context, begin string, do func()) (err error) {
	c.err = nil
	c.db.SetInterrupt(ctx)
	defer func() {
		// The library panics where C would crash, as over a damaged file, and that must not end the collector.
		if p := recover(); p != nil {
			c.broken, err = true, fmt.Errorf("%w: %v", errDamaged, p)
			return
		}
		c.db.SetInterrupt(context.Background())
		if !c.db.GetAutocommit() && c.db.Exec("ROLLBACK") != nil {
			c.broken = true
		}
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
	}()
	c.exec(begin)
	do()
	c.exec("COMMIT")
	return c.err
}

// script runs statements that take no parameters.
func (c *conn) script(sql string) {
	if c.err == nil {
		c.err = c.db.Exec(sql)
	}
}

// statement is a prepared statement with its parameters bound. It is empty after an error.
type statement struct {
	c    *conn
	stmt *sqlite3.Stmt
}

// query binds parameters to a statement. Text from events only ever reaches SQLite this way.
func (c *conn) query(sql string, parameters ...any) statement {
	stmt := c.statements[sql]
	if stmt == nil && c.err == nil {
		if stmt, _, c.err = c.db.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT); c.err == nil {
			c.statements[sql] = stmt
		}
	}
	for i := 0; i < len(parameters) && c.err == nil; i++ {
		c.err = bind(stmt, i+1, parameters[i])
	}
	if c.err != nil {
		return statement{}
	}
	return statement{c, stmt}
}

func bind(stmt *sqlite3.Stmt, i int, parameter any) error {
	switch v := parameter.(type) {
	case int64:
		return stmt.BindInt64(i, v)
	case uint32:
		return stmt.BindInt64(i, int64(v))
	case bool:
		return stmt.BindBool(i, v)
	case string:
		return stmt.BindText(i, v)
	case []byte:
		return stmt.BindBlob(i, v)
	case *float64:
		if v == nil {
			return stmt.BindNull(i)
		}
		return stmt.BindFloat(i, *v)
	}
	return fmt.Errorf("parameter %d has a type that cannot be bound", i)
}

func (c *conn) exec(sql string, parameters ...any) {
	if s := c.query(sql, parameters...); s.stmt != nil {
		c.err = s.stmt.Exec()
	}
}

// rows yields the statement at each of its rows. The same SQL must not be run meanwhile.
func (s statement) rows() iter.Seq[*sqlite3.Stmt] {
	return func(yield func(*sqlite3.Stmt) bool) {
		if s.stmt == nil {
			return
		}
		for s.c.err == nil && s.stmt.Step() {
			if !yield(s.stmt) {
				break
			}
		}
		s.c.fail(s.stmt.Err())
		s.c.fail(s.stmt.Reset())
	}
}

// scan reads the first row's integers, and reports whether there was a row.
func (s statement) scan(into ...*int64) bool {
	for row := range s.rows() {
		for i, n := range into {
			*n = row.ColumnInt64(i)
		}
		return true
	}
	return false
}

// blob returns a copy of the first row's first column, or nil.
func (s statement) blob() []byte {
	for row := range s.rows() {
		return row.ColumnBlob(0, nil)
	}
	return nil
}

// integers returns the first column.
func (s statement) integers() []int64 {
	var all []int64
	for row := range s.rows() {
		all = append(all, row.ColumnInt64(0))
	}
	return all
}
