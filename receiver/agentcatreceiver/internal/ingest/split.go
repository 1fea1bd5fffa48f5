package ingest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

// maxEvents bounds a request, since an event takes far more memory than the "{}" that makes one.
const maxEvents = 10_000

// split returns the objects of a body that holds one, an array of them, or JSON Lines.
func split(content []byte) ([][]byte, *body.Refusal) {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // what cannot be decoded becomes U+FFFD
	d := rawjson.NewDecoder(content)
	var objects [][]byte
	for {
		var err error
		switch kind := d.PeekKind(); {
		case kind == '{' && len(objects) == maxEvents:
			return nil, tooManyEvents()
		case kind == '[' && d.StackDepth() == 0, kind == ']':
			_, err = d.ReadToken()
		default:
			var value []byte
			if value, err = d.Next(); err == nil && kind != '{' {
				return nil, invalid(fmt.Sprintf("Event %d is not a JSON object", len(objects)+1))
			}
			if rawjson.TooManyMembers(value) {
				return nil, body.Refuse(http.StatusRequestEntityTooLarge, "too_large",
					fmt.Sprintf("Event %d has an object of more than %d members", len(objects)+1, rawjson.MaxMembers))
			}
			if err == nil {
				objects = append(objects, value)
			}
		}
		switch {
		case errors.Is(err, io.EOF) && d.InputOffset() == 0:
			return nil, invalid("The body is empty")
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, invalid(describe(err))
		}
	}
}

func invalid(message string) *body.Refusal {
	return body.Refuse(http.StatusBadRequest, "bad_json", message)
}

// describe does not use the parser's own words, which quote the payload.
func describe(err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return "The body ends in the middle of its JSON"
	case strings.Contains(syntax.Err.Error(), "max depth"):
		return "The JSON is nested more than 10000 levels deep"
	}
	return fmt.Sprintf("The body is not valid JSON at byte %d", syntax.ByteOffset)
}
