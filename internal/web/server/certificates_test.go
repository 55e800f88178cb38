package server

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestACertificateThatCannotBeRenewedStaysAndIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	synctest.Test(t, func(t *testing.T) {
		c := &certificates{settings: v1alpha1.TLS{Generate: true, Validity: &metav1.Duration{Duration: time.Hour}}, stateDir: t.TempDir()}
		first, err := c.get(nil)
		testenv.Check(t, err)
		testenv.Check(t, os.RemoveAll(c.stateDir))
		for range 3 {
			time.Sleep(time.Hour)
			if served, err := c.get(nil); served != first || err != nil {
				t.Errorf("the certificate was not kept: %v", err)
			}
		}
	})
	if n := strings.Count(log.String(), generatedFile); n != 1 {
		t.Errorf("the failure is logged %d times:\n%s", n, &log)
	}
}
