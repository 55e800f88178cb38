package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// BenchmarkClaim has pods that take five seconds to become ready.
func BenchmarkClaim(b *testing.B) {
	pool := func(name string, minIdle int) string {
		return fmt.Sprintf("---\napiVersion: trimtab.dev/v1alpha1\nkind: Pool\nmetadata: {name: %s}\nspec: {path: web, minIdle: %d, max: 100}\n", name, minIdle)
	}
	c := newCluster(b, true)
	d := c.start("trimtab", fromGit(serve(b, files{
		"trimtab.yaml": pool("warm", 1) + pool("cold", 0),
		"web/a.yaml": "apiVersion: trimtab.dev/v1alpha1\nkind: ServiceDefinition\nmetadata: {name: web}\n" +
			"spec: {image: web, port: 80, internalPort: 9000, podAnnotations: {" + sandbox.DelayAnnotation + ": 5s}}\n",
	})))
	d.awaitSynced(1)
	ways := []struct {
		name  string
		claim func(pool, user string)
	}{
		{"`claim`", func(pool, user string) { c.run(c.command("trimtab", *binary, "claim", pool, user)) }},
		{"the API", func(pool, user string) { d.call(http.MethodPost, "/v1/pools/"+pool+"/claim", `{"user": "`+user+`"}`) }},
	}
	for w, way := range ways {
		var warm, cold []time.Duration
		for i := range *rounds {
			user := fmt.Sprint("user-", w, i)
			testenv.Eventually(b, "an instance is ready", func() bool { return strings.Contains(d.call(http.MethodGet, "/v1/pools", ""), `"state":"ready"`) })
			warm = append(warm, timed(func() { way.claim("warm", user) }))
			cold = append(cold, timed(func() { way.claim("cold", user) }))
		}
		times := float64(median(cold)) / float64(median(warm))
		row("A warm claim, by "+way.name, fmt.Sprintf("%s against %s cold, %.0f × faster", short(median(warm)), short(median(cold)), times), "≥ 20 ×", times >= 20)
	}
}
