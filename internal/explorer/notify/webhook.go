package notify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Webhook is where messages go.
type Webhook struct {
	// Endpoint may be a secret itself, as Slack's are. It is never stored or logged.
	Endpoint string
	Client   *http.Client
	// Signer is nil for messages without a signature.
	Signer *standardwebhooks.Webhook
}

func (w *Webhook) key() string {
	sum := sha256.Sum256([]byte(w.Endpoint))
	return hex.EncodeToString(sum[:16])
}

// post makes one attempt. A refusal of the message itself is a *backoff.PermanentError: it must not hold up the next.
func (w *Webhook) post(ctx context.Context, id string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.Endpoint, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	now := time.Now()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if w.Signer != nil {
		signature, err := w.Signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	// A redirect would turn the POST into a GET, whose success means nothing.
	client := *w.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return withoutAddress(err)
	}
	_ = resp.Body.Close() // only the status counts
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return backoff.Permanent(fmt.Errorf("it refused the message %s with status %d, and will not get it again", id, status))
	}
	return fmt.Errorf("it answered with status %d", resp.StatusCode)
}

func withoutAddress(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
