package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secretfile"
)

// GenerateToken returns the file of the token that a state directory keeps, which it makes if need be.
func GenerateToken(stateDir string) (file string, err error) {
	file = filepath.Join(stateDir, "trimtab.token")
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		err = os.WriteFile(file, []byte(rand.Text()+"\n"), 0o600)
	}
	return file, err
}

// Bears reports whether a request has the token in a file, which it logs if that cannot be read.
func Bears(r *http.Request, file string) (bool, error) {
	token, err := secretfile.Read(file)
	if err != nil {
		slog.Error("the token cannot be read", "error", err)
		return false, err
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && same(given, token), nil
}

func withToken(file string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch ok, err := Bears(r, file); {
		case err != nil:
			http.Error(w, "the token cannot be read", http.StatusServiceUnavailable)
		case !ok:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "a bearer token is needed", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// same takes as long whatever the secret, its length included.
func same(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
