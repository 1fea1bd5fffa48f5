package soak

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

// poisonEvery says which events the API fails until the end.
const poisonEvery = 2000

type apiState string

const (
	apiWorks     apiState = "works"
	apiTakesAll  apiState = "takes even the poison"
	apiDown      apiState = "answers 503"
	apiForbids   apiState = "answers 401"
	apiNotFound  apiState = "answers 404"
	apiRejects   apiState = "answers 400"
	apiLimits    apiState = "answers 429"
	apiHangsUp   apiState = "hangs up"
	apiFlaps     apiState = "fails a third of the posts"
	apiLosesAcks apiState = "takes events, and loses some of its answers"
)

var apiStates = []apiState{
	apiWorks, apiWorks, apiWorks, apiWorks, apiWorks, apiWorks, apiWorks,
	apiDown, apiForbids, apiNotFound, apiRejects, apiLimits, apiHangsUp, apiFlaps, apiLosesAcks,
}

// outages have the status that every post gets.
var outages = map[apiState]int{
	apiDown: http.StatusServiceUnavailable, apiForbids: http.StatusUnauthorized, apiNotFound: http.StatusNotFound,
	apiRejects: http.StatusBadRequest, apiLimits: http.StatusTooManyRequests,
}

// api notes arrivals in the ledger, and keeps no event.
type api struct {
	*standin.API
	state atomic.Value
	posts atomic.Int64
}

func newAPI(t *testing.T, ledger *ledger) *api {
	a := &api{API: harness.API(t)}
	a.set(apiWorks)
	a.Intercept(func(w http.ResponseWriter, post *standin.Post) bool {
		n, _ := strconv.Atoi(strings.TrimPrefix(post.ResourceName, toolPrefix))
		state, third := a.state.Load().(apiState), a.posts.Add(1)%3 == 0
		switch status := outages[state]; {
		case status != 0:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(status)
		case state == apiHangsUp:
			time.Sleep(20 * time.Millisecond)
			panic(http.ErrAbortHandler)
		case state == apiFlaps && third, state != apiTakesAll && n%poisonEvery == poisonEvery-1:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			ledger.arrived(n)
			if state == apiLosesAcks && third {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusAccepted)
		}
		return true
	})
	return a
}

func (a *api) set(state apiState) { a.state.Store(state) }
