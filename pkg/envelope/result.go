package envelope

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Kind is a result's resultType.
type Kind string

// The kinds of result in the core protocol.
const (
	// Complete is a final result.
	Complete Kind = "complete"
	// InputRequired asks the client to send the request again, with answers and state.
	InputRequired Kind = "input_required"
)

// Result is a JSON-RPC result, read past its resultType.
type Result struct {
	Kind Kind
	// Raw is the whole result: the slice that was given to [DecodeResult].
	Raw json.RawMessage
	// InputRequests are what an [InputRequired] result asks of the client, in the order of the text.
	InputRequests []InputRequest
	// RequestState is opaque, and goes back to the server with the retry. It is nil if the result has none:
	// the retry must then have none either, which differs from an empty one.
	RequestState *string
}

// InputRequest is one request that a server makes of the client.
type InputRequest struct {
	// Key is the name under which the answer goes into inputResponses. It is empty if the requests came as an array.
	Key    string
	Method string
	// Params is a part of the result's text, or nil.
	Params json.RawMessage
}

// ResultTypeError is a resultType that the core protocol does not define. A client must take such a result
// as invalid, unless it agreed on an extension that defines it.
type ResultTypeError struct {
	// ResultType is the value, or its JSON text if it is not a string.
	ResultType string
}

func (e *ResultTypeError) Error() string {
	return fmt.Sprintf("unknown resultType %.64q", e.ResultType)
}

// DecodeResult reads the result member of a JSON-RPC response.
//
// A result without a resultType, as in every legacy era, is [Complete]. An unknown resultType gets a
// [*ResultTypeError], and text that is not JSON an error of another type. Input requests are read from
// an object or an array, and those without a method are skipped, as is a requestState that is not a string.
func DecodeResult(raw json.RawMessage) (Result, error) {
	result, ok := rawjson.ParseObject(raw)
	if !ok && !rawjson.Valid(raw) {
		return Result{}, errors.New("result is not valid JSON")
	}
	kind, isString := stringMember(result, "resultType")
	switch {
	case !result.Has("resultType"), Kind(kind) == Complete:
		return Result{Kind: Complete, Raw: raw}, nil
	case !isString:
		return Result{}, &ResultTypeError{ResultType: string(result.Get("resultType"))}
	case Kind(kind) != InputRequired:
		return Result{}, &ResultTypeError{ResultType: kind}
	}
	out := Result{Kind: InputRequired, Raw: raw, InputRequests: inputRequests(result.Get("inputRequests"))}
	if state, ok := stringMember(result, "requestState"); ok {
		out.RequestState = &state
	}
	return out, nil
}

func inputRequests(raw []byte) []InputRequest {
	var requests []InputRequest
	add := func(key string, entry rawjson.Object) {
		if method := entry.String("method"); method != "" {
			// Without spare capacity, an append to Params cannot write into the result.
			requests = append(requests, InputRequest{Key: key, Method: method, Params: slices.Clip(entry.Get("params"))})
		}
	}
	for _, entry := range rawjson.Objects(raw) {
		add("", entry)
	}
	keyed, _ := rawjson.ParseObject(raw)
	for _, m := range keyed.Members {
		entry, _ := rawjson.ParseObject(m.Value)
		add(string(m.Name), entry)
	}
	return requests
}
