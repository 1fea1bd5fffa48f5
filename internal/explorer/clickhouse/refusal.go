package clickhouse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
)

// serverError is an exception of ClickHouse. It leaves out the exception's text, which may quote an event.
type serverError struct {
	origin string
	status int
	// name is ClickHouse's name for the exception, or empty if something else answered.
	name string
	// grant is the one that the user lacks, if that is the cause.
	grant string
}

// exceptionOf returns the name of the exception that an error stands for, if any.
func exceptionOf(err error) string {
	if failure, ok := errors.AsType[*serverError](err); ok {
		return failure.name
	}
	return ""
}

var (
	exceptionName = regexp.MustCompile(`\(([A-Z][A-Z0-9_]+)\)`)
	missingGrant  = regexp.MustCompile("necessary to have (?:the )?grant ([A-Z][-\\w (),.*`]{1,500}?)\\. ")
)

func (c *client) refusal(resp *http.Response) error {
	failure := &serverError{origin: c.origin, status: resp.StatusCode}
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if names := exceptionName.FindAllSubmatch(text, -1); len(names) > 0 && bytes.Contains(text, []byte("Code: ")) {
		failure.name = string(names[len(names)-1][1])
	} else if code := resp.Header.Get("X-ClickHouse-Exception-Code"); code != "" {
		failure.name = "exception " + code
	}
	if grant := missingGrant.FindSubmatch(text); grant != nil && failure.name == "ACCESS_DENIED" {
		failure.grant = string(grant[1])
	}
	return failure
}

var advice = map[string]string{
	"AUTHENTICATION_FAILED": "check clickhouse::username and password",
	"REQUIRED_PASSWORD":     "set clickhouse::password",
	"ACCESS_DENIED":         "give the user the grants that docs/clickhouse.md lists",
	"READONLY":              "give the user a profile that may write and change settings",
	"NO_ZOOKEEPER":          "replicated tables need ClickHouse Keeper: configure it, or set clickhouse::replicated to false",
	"CLUSTER_DOESNT_EXIST":  "check clickhouse::cluster against system.clusters",
	"NOT_ENOUGH_SPACE":      "its disk is full",
	"MEMORY_LIMIT_EXCEEDED": "try a shorter time range, or give the server more memory",
	"TOO_MANY_PARTS":        "write less often, with a longer sending_queue::batch::flush_timeout",
}

func (e *serverError) Error() string {
	if e.name == "" {
		return fmt.Sprintf("%s answered %d %s in place of ClickHouse", e.origin, e.status, http.StatusText(e.status))
	}
	if e.grant != "" {
		return fmt.Sprintf("ClickHouse at %s answered %s: the user lacks the grant %s", e.origin, e.name, e.grant)
	}
	return fmt.Sprintf("ClickHouse at %s answered %s: %s", e.origin, e.name, cmp.Or(advice[e.name], "its log has the details"))
}
