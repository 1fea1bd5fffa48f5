package eventlog

import "unsafe"

// A record and its log record share the bytes of their payloads, which are most of an event.
// That is safe because nothing edits JSON in place: package rawjson and the processor make copies.

func sharedBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func sharedString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
