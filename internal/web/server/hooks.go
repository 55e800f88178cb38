package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/trimtab-dev/trimtab/internal/secret/secretfile"
)

// hookBytes bounds a delivery. A push that is announced by a larger one is found by the next poll.
const hookBytes = 5 << 20

// Hook is one source's webhook. All that a delivery says is "look now".
type Hook struct {
	secretFile string
	refresh    func()
	// Forged deliveries have an allowance of their own, and cannot use up that of real ones.
	real, forged *rate.Limiter
	reading      chan struct{}
}

// NewHook returns a Hook that calls refresh, which must not block.
func NewHook(secretFile string, refresh func()) *Hook {
	return &Hook{secretFile, refresh, rate.NewLimiter(20, 50), rate.NewLimiter(1, 20), make(chan struct{}, 64)}
}

func hooks(find func(source string) *Hook) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, text := http.StatusNotFound, "no source of this name has a webhookSecretFile"
		if hook := find(r.PathValue("source")); hook != nil {
			r.Body = http.MaxBytesReader(w, r.Body, hookBytes)
			status, text = hook.deliver(r)
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, text, status)
	}
}

func (h *Hook) deliver(r *http.Request) (status int, text string) {
	const tooMany = "too many deliveries"
	select {
	case h.reading <- struct{}{}:
		defer func() { <-h.reading }()
	default:
		return http.StatusTooManyRequests, tooMany
	}
	secret, err := secretfile.Read(h.secretFile)
	if err != nil {
		slog.Error("a webhook's secret cannot be read", "error", err)
		return http.StatusServiceUnavailable, "the secret cannot be read"
	}
	genuine, err := verify(r, secret)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("a delivery may have %d MiB", hookBytes>>20)
	case !genuine && h.forged.Allow():
		return http.StatusUnauthorized, "the signature is missing, or not made with this source's secret"
	case !genuine || !h.real.Allow():
		return http.StatusTooManyRequests, tooMany
	}
	h.refresh()
	return http.StatusAccepted, "accepted"
}

// verify knows the signatures of GitHub, Gitea and Forgejo, and GitLab's two kinds of token.
func verify(r *http.Request, secret string) (bool, error) {
	plain := hmac.New(sha256.New, []byte(secret))
	// GitLab's signing token follows the Standard Webhooks specification.
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	timestamp := r.Header.Get("Webhook-Timestamp")
	sent, _ := strconv.ParseInt(timestamp, 10, 64) // zero is long ago
	standard := hmac.New(sha256.New, key)
	isStandard := err == nil && len(key) > 0 && time.Since(time.Unix(sent, 0)).Abs() < 5*time.Minute
	fmt.Fprintf(standard, "%s.%s.", r.Header.Get("Webhook-Id"), timestamp)
	if _, err := io.Copy(io.MultiWriter(plain, standard), r.Body); err != nil {
		return false, err
	}
	signature := cmp.Or(strings.TrimPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256="), r.Header.Get("X-Gitea-Signature"), r.Header.Get("X-Forgejo-Signature"))
	return Same(signature, hex.EncodeToString(plain.Sum(nil))) || Same(r.Header.Get("X-Gitlab-Token"), secret) ||
		isStandard && slices.ContainsFunc(strings.Fields(r.Header.Get("Webhook-Signature")), func(signature string) bool {
			return Same(signature, "v1,"+base64.StdEncoding.EncodeToString(standard.Sum(nil)))
		}), nil
}
