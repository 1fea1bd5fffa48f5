package agentcatposthogexporter

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"

	"github.com/segmentio/ksuid"
)

var prefixedKSUID = regexp.MustCompile(`^(?:[a-z]+_)?([0-9A-Za-z]{27})$`)

// uuid returns the UUIDv7 that the SDKs derive from an ID, or "" for no ID. Its time is that of the ID's KSUID,
// if it has one. A kind gives another UUID for the same ID, since PostHog merges items that share one.
func uuid(id, kind string) string {
	if id == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(id + kind))
	millis := sum[10:16]
	if match := prefixedKSUID.FindStringSubmatch(id); match != nil {
		if k, err := ksuid.Parse(match[1]); err == nil {
			millis = binary.BigEndian.AppendUint64(nil, uint64(k.Time().UnixMilli()))[2:]
		}
	}
	sum[0], sum[2] = 0x70|sum[0]&0x0f, 0x80|sum[2]&0x3f
	return fmt.Sprintf("%x-%x-%x-%x-%x", millis[:4], millis[4:], sum[:2], sum[2:4], sum[4:10])
}
