package sqlite

import "fmt"

const (
	// applicationID marks the file as the explorer's: "ACAT".
	applicationID = 0x41434154
	// format is the version of the schema and of the rules that its rows were made by. A later one needs a migration:
	// the stores in testdata must open whole.
	format = 3
	// oldestFormat is the first that was released. See migrate.go.
	oldestFormat = 2
)

const schema = `
CREATE TABLE state (
	next_seq   INTEGER NOT NULL, -- never goes back, so that a number means one event for ever
	tail_seq   INTEGER NOT NULL, -- events from this one on are in no segment yet
	tail_bytes INTEGER NOT NULL, -- the size of their terms
	revision   INTEGER NOT NULL, -- counts transactions
	erasing    INTEGER NOT NULL  -- set until the file has been rewritten after an erasure
);
INSERT INTO state VALUES (1, 1, 0, 0, 0);

-- Texts that repeat are stored once. The empty text is 0 and has no row.
CREATE TABLE names    (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL UNIQUE);
CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL UNIQUE);
CREATE TABLE users    (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL UNIQUE);

CREATE TABLE events (
	seq            INTEGER PRIMARY KEY,
	class          INTEGER NOT NULL, -- from here to redactions: names
	outcome        INTEGER NOT NULL,
	type           INTEGER NOT NULL,
	server         INTEGER NOT NULL,
	server_version INTEGER NOT NULL,
	tool           INTEGER NOT NULL,
	client         INTEGER NOT NULL,
	client_version INTEGER NOT NULL,
	error_group    INTEGER NOT NULL,
	redactions     INTEGER NOT NULL,
	session        INTEGER NOT NULL,
	user           INTEGER NOT NULL,
	time           INTEGER NOT NULL, -- Unix microseconds
	duration_ms    REAL,
	input_tokens   INTEGER NOT NULL,
	output_tokens  INTEGER NOT NULL,
	looping        INTEGER NOT NULL,
	arguments_key  INTEGER NOT NULL,
	id             TEXT NOT NULL UNIQUE,
	call_id        TEXT NOT NULL,
	task           TEXT NOT NULL,
	round          TEXT NOT NULL,
	resource       TEXT NOT NULL,
	user_name      TEXT NOT NULL,
	agent          TEXT NOT NULL,
	intent         TEXT NOT NULL,
	message        TEXT NOT NULL
);
CREATE INDEX events_by_arguments ON events (session, arguments_key) WHERE arguments_key != 0;
CREATE INDEX events_by_call ON events (call_id) WHERE call_id != '';
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, zstd BLOB NOT NULL);
CREATE TABLE tail_terms (seq INTEGER PRIMARY KEY, terms TEXT NOT NULL);

CREATE TABLE segments (
	first_seq   INTEGER PRIMARY KEY,
	end_seq     INTEGER NOT NULL,
	revision    INTEGER NOT NULL,
	events      INTEGER NOT NULL,
	min_time    INTEGER NOT NULL,
	max_time    INTEGER NOT NULL,
	min_session INTEGER NOT NULL,
	max_session INTEGER NOT NULL
);
CREATE TABLE segment_columns (id INTEGER PRIMARY KEY, data BLOB NOT NULL); -- id is 8 * first_seq + the column
CREATE TABLE postings (
	segment INTEGER NOT NULL,
	term    TEXT NOT NULL,
	offsets BLOB NOT NULL,
	PRIMARY KEY (segment, term)
) WITHOUT ROWID;

CREATE TABLE definitions (
	server         TEXT NOT NULL,
	tool           TEXT NOT NULL,
	server_version TEXT NOT NULL,
	digest         TEXT NOT NULL,
	source         TEXT NOT NULL,
	bytes          INTEGER NOT NULL,
	first          INTEGER NOT NULL,
	last           INTEGER NOT NULL,
	PRIMARY KEY (server, tool, server_version, digest, source)
) WITHOUT ROWID;
CREATE TABLE definition_texts (digest TEXT PRIMARY KEY, json BLOB NOT NULL);

-- An event's body is in a bundle, unless format 2 put it in bodies.
CREATE TABLE bundles (first_seq INTEGER PRIMARY KEY, end_seq INTEGER NOT NULL, s2 BLOB NOT NULL);

CREATE TABLE ` + datedByArrival + ` (unused);
`

func (c *conn) hasTable(name string) bool {
	return c.query("SELECT 1 FROM sqlite_schema WHERE name = ?", name).scan()
}

// prepareFile gives an empty file the schema. It changes nothing in a file that it refuses.
func prepareFile(c *conn) error {
	var version, application, tables int64
	c.query("SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id").
		scan(&version, &application, &tables)
	switch {
	case c.err != nil:
		return c.err
	case tables == 0:
		// Large pages waste little room between compressed events. Neither setting can change once there is a table.
		c.script("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
		c.script(fmt.Sprintf("BEGIN IMMEDIATE; %s; PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT", schema, applicationID, format))
	case application != applicationID:
		return &refusal{"is a database of some other program: set sqlite::directory to a directory of the explorer's own"}
	case version < oldestFormat || version > format:
		return &refusal{fmt.Sprintf("was written by another release, in format %d, and this one reads format %d: "+
			"run that release, or set sqlite::directory to another directory", version, format)}
	default:
		// The copy that an erasure or a backup makes has no log.
		c.script("PRAGMA journal_mode = WAL")
	}
	return c.err
}
