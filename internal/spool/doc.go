// Package spool keeps events on disk between agentcat-stdio and a collector. Any number of processes may write and
// read one directory. Events are redacted before they are written, and are delivered at least once.
//
// The events of one project for one collector form a queue. A queue is a row of segments, each a file of JSON Lines
// as [event.Record] writes them. Format 1 has these files, in the folder v1:
//
//	lock                         held for the moment in which files are read, written, renamed or removed
//	QUEUE.lock                   held by the queue's one reader, also while it delivers
//	QUEUE.SEQUENCE.jsonl         a segment to which writers append
//	QUEUE.SEQUENCE.OFFSET.jsonl  a segment that a reader has sealed, and has delivered up to OFFSET
//	QUEUE.dropped                how many events the size limit has cost, until a reader reports them
//
// The system releases a lock with its process, and progress is a rename, so a crash leaves nothing to repair.
// Events are synced to the disk. Progress is not: to lose it only repeats events, which keep their ids.
// Another format needs another folder, and its readers must still empty this one.
package spool
