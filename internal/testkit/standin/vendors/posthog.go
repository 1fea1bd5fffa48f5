package vendors

import (
	"net/http"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// PostHog stands in for the batch endpoint of one PostHog project.
type PostHog struct {
	Intake
	key   string
	items []JSON
	seen  map[string]bool
}

// NewPostHog starts a stand-in that takes one project key.
func NewPostHog(key string) *PostHog {
	p := &PostHog{key: key, seen: map[string]bool{}}
	p.start(http.StatusOK, map[string]route{"POST /batch/": p.take})
	return p
}

// Items returns the first item of each UUID.
func (p *PostHog) Items() []JSON { return snapshot(&p.Intake, &p.items) }

var uuidV7 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func (p *PostHog) take(r *http.Request, body []byte) *fault {
	var payload struct {
		APIKey string `json:"api_key"`
		Batch  []JSON `json:"batch"`
	}
	switch {
	case len(body) >= 20_000_000:
		return &fault{http.StatusRequestEntityTooLarge, "the request is too large"}
	case r.Header.Get("Content-Type") != "application/json" || json.Unmarshal(body, &payload) != nil || len(payload.Batch) == 0:
		return &fault{http.StatusBadRequest, "not a batch"}
	case payload.APIKey != p.key:
		return &fault{http.StatusUnauthorized, "wrong API key"}
	}
	for _, raw := range payload.Batch {
		var item struct {
			UUID       string    `json:"uuid"`
			Event      string    `json:"event"`
			DistinctID string    `json:"distinct_id"`
			Timestamp  time.Time `json:"timestamp"`
			Properties struct {
				PersonProfile JSON `json:"$process_person_profile"`
			} `json:"properties"`
		}
		switch err := json.Unmarshal(raw, &item); {
		case err != nil || !uuidV7.MatchString(item.UUID):
			return &fault{http.StatusBadRequest, "an item or its UUID is malformed"}
		case item.Event == "" || item.DistinctID == "" || len(raw) > 1_000_000:
			return &fault{http.StatusOK, "an item has no name or no distinct_id, or is too large"}
		case utf8.RuneCountInString(item.DistinctID) > 200:
			return &fault{http.StatusOK, "a distinct_id would be cut"}
		case !slices.Contains([]string{"", "true", "false"}, string(item.Properties.PersonProfile)):
			return &fault{http.StatusOK, "$process_person_profile is not a boolean, so it would be ignored"}
		case item.Event == "$identify" && string(item.Properties.PersonProfile) == "false":
			return &fault{http.StatusOK, "an $identify has no person profile"}
		case !p.seen[item.UUID]:
			p.seen[item.UUID], p.items = true, append(p.items, raw)
		}
	}
	return nil
}
