// Package sqlite is the explorer's store for one machine: one SQLite file in a directory.
//
// The table events has a row for each event. Its JSON is compressed in a bundle, with that of its neighbours. That saves 45 to
// 70 µs for an event of 4 KB over compressing each by itself, which is 10 to 15% of the collector's CPU for a call through the
// gateway. Release 0.2.0 did both, so single bodies are still read, but none is written.
//
// Counting a million rows takes SQLite over a second, so figures come from segments instead. A segment packs some
// thousands of events that arrived together: its rows are sorted into cells, which share a server, tool, client,
// outcome and so on. It has the totals of each cell, a column for each thing that varies within one, and an index of
// its tags. Segments change in the same transaction as the rows that they are made from, so the two always agree.
//
// A search has no index. It reads the bodies of the rows that its other filters leave.
//
// The newest events, too few to seal, are packed in memory when they are read. The totals that a query gathers from
// sealed segments are kept as a rollup, so that asking again costs only what has arrived since.
//
// Each shortcut stays for its share of the whole collector's CPU for a page, measured with it switched on and off in
// turn. The store had a million events, and 100 more arrived each second.
//
//	rollups.go           66% on the first page
//	the cached tail      68% on the same
//	subsets.go           37% on the first page of one user
//	the cached postings  33% on the first page of one tag
//	latestSessions       87% on the list of sessions
//	topSessions          75% on that list by calls
package sqlite
