package report

import (
	"os"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/testenv"
)

func TestClaimsStayOnABranchBesideTheStatus(t *testing.T) {
	overEachTransport(t, func(t *testing.T, r *remote) {
		add := func(line string) {
			testenv.Check(t, Claims{r.writer("eu")}.Amend(t.Context(), func(content []byte) []byte { return append(content, line...) }))
		}
		add("first\n")
		testenv.Check(t, r.report(r.writer("eu"), stateOf(synced("web", "r1"))))
		add("second\n")
		add("")
		testenv.Contains(t, r.Show(statusBranch, readmeFile), "[web]")
		testenv.Check(t, r.report(r.writer("eu"), stateOf()))
		r.wantCommits(4, "two changes of each")
		for cluster, want := range map[string]string{"eu": "first\nsecond\n", "us": ""} {
			if got, err := (Claims{r.writer(cluster)}).Read(t.Context(), false); err != nil || string(got) != want {
				t.Errorf("%s has %q (%v), want %q", cluster, got, err, want)
			}
		}
	})
}

func TestOnlyADaemonWithACopyDoesWithoutClaimsThatAreApart(t *testing.T) {
	r := newRemote(t)
	branch := r.writer("eu")
	testenv.Check(t, os.Rename(r.Bare, r.Bare+".away"))
	for _, apart := range []bool{false, true} {
		for _, hasCopy := range []bool{false, true} {
			branch.SameRepo = !apart
			if _, err := (Claims{branch}).Read(t.Context(), hasCopy); (err == nil) != (apart && hasCopy) {
				t.Errorf("apart is %t and hasCopy %t: the error is %v", apart, hasCopy, err)
			}
		}
	}
	testenv.Check(t, os.Rename(r.Bare+".away", r.Bare))
}
