package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

type receiver struct {
	file      string
	handler   http.Handler
	refreshes int
}

func newReceiver(t *testing.T, secret string) *receiver {
	r := &receiver{file: filepath.Join(t.TempDir(), "secret")}
	testenv.Check(t, os.WriteFile(r.file, []byte(secret+"\r\n"), 0o600))
	hook := NewHook(r.file, func() { r.refreshes++ })
	r.handler = hooks(func(string) *Hook { return hook })
	return r
}

func (r *receiver) post(body string, header http.Header) int {
	request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header = header
	r.handler.ServeHTTP(response, request)
	return response.Code
}

func TestEachForgesSignatureIsChecked(t *testing.T) {
	const body, key = `{"ref": "main"}`, "a key of GitLab's"
	standard := func(key string, at time.Time) http.Header {
		signature := base64.StdEncoding.EncodeToString(sign(key, fmt.Sprintf("id.%d.%s", at.Unix(), body)))
		return http.Header{"Webhook-Id": {"id"}, "Webhook-Timestamp": {fmt.Sprint(at.Unix())}, "Webhook-Signature": {"v1,old v1," + signature}}
	}
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))
	for name, header := range map[string]func(secret, key string) http.Header{
		"GitHub": func(s, _ string) http.Header {
			return http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", sign(s, body))}}
		},
		"Gitea": func(s, _ string) http.Header {
			return http.Header{"X-Gitea-Signature": {fmt.Sprintf("%x", sign(s, body))}}
		},
		"GitLab":         func(s, _ string) http.Header { return http.Header{"X-Gitlab-Token": {s}} },
		"GitLab, signed": func(_, key string) http.Header { return standard(key, time.Now()) },
	} {
		r := newReceiver(t, secret)
		got := []int{r.post(body, header(secret, key)), r.post(body, header("wrong", "wrong")), r.post(body, header("", "")), r.post(body, nil), r.refreshes}
		if fmt.Sprint(got) != "[202 401 401 401 1]" {
			t.Errorf("%s: right, wrong, empty and no signature, and the refreshes, are %v", name, got)
		}
		if tampered := r.post(body+" ", header(secret, key)); tampered != http.StatusUnauthorized && name != "GitLab" {
			t.Errorf("%s: a changed body gets %d", name, tampered)
		}
	}
	r := newReceiver(t, secret)
	if code := r.post(body, standard(key, time.Now().Add(-time.Hour))); code != http.StatusUnauthorized {
		t.Errorf("an old delivery gets %d", code)
	}
	testenv.Check(t, os.WriteFile(r.file, nil, 0o600))
	if code := r.post(body, http.Header{"X-Gitlab-Token": {""}}); code != http.StatusServiceUnavailable {
		t.Errorf("with an empty secret, a delivery gets %d", code)
	}
}

func TestDeliveriesAreBoundedInSizeAndRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, genuine := newReceiver(t, "secret"), http.Header{"X-Gitlab-Token": {"secret"}}
		codes := map[int]int{r.post(strings.Repeat("x", hookBytes+1), genuine): 1}
		for _, header := range []http.Header{nil, genuine} {
			for range 100 {
				codes[r.post("", header)]++
			}
		}
		if fmt.Sprint(codes) != "map[202:50 401:20 413:1 429:130]" {
			t.Errorf("the answers are %v", codes)
		}
	})
}
