package metrics

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func TestTheFirstScrapeOfASourceHasItsErrorsAtZero(t *testing.T) {
	// Collectors are gathered in no order.
	for range 50 {
		stream := &event.Stream{}
		m := New(stream, func() []contact.Connection { return nil })
		stream.Attach(event.Place{Source: "shop", Cluster: "eu"}, func() event.State { return event.State{} })
		scraped := httptest.NewRecorder()
		m.Handler().ServeHTTP(scraped, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		testenv.Contains(t, scraped.Body.String(), `trimtab_source_errors_total{cluster="eu",source="shop"} 0`)
	}
}
