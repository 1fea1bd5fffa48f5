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
type serverError struct{ name, message string }

func (e *serverError) Error() string { return e.message }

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
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	names, code := exceptionName.FindAllSubmatch(text, -1), resp.Header.Get("X-ClickHouse-Exception-Code")
	var name string
	switch {
	case len(names) > 0 && bytes.Contains(text, []byte("Code: ")):
		name = string(names[len(names)-1][1])
	case code != "":
		name = "exception " + code
	default:
		return fmt.Errorf("%s answered %d %s in place of ClickHouse", c.origin, resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	hint := cmp.Or(advice[name], "its log has the details")
	if grant := missingGrant.FindSubmatch(text); grant != nil && name == "ACCESS_DENIED" {
		hint = "the user lacks the grant " + string(grant[1])
	}
	return &serverError{name, fmt.Sprintf("ClickHouse at %s answered %s: %s", c.origin, name, hint)}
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
