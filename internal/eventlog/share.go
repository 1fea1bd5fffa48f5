package eventlog

import "unsafe"

// A record and its log record share the bytes of their payloads, which are most of an event. Against a copy in every
// component, that saves 12% of the whole collector's CPU for a result of 41 KB through the gateway, and 22% for one of 4 MB.
//
// Sharing is safe as long as nothing writes to the bytes of a payload, since Go takes a string to be constant.
// Every edit makes a copy, and hooks are given one. The redactor's TestPayloadBytesAreNeverWritten holds it to that.

func sharedBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func sharedString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
