package statusbranch

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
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
			if got, err := (Claims{r.writer(cluster)}).Read(t.Context()); err != nil || string(got) != want {
				t.Errorf("%s has %q (%v), want %q", cluster, got, err, want)
			}
		}
	})
}

func TestAnEditedREADMEHidesNeitherClaimsNorMilestones(t *testing.T) {
	r := newRemote(t)
	r.publish(map[string]string{
		readmeFile:                     "# Ours\n",
		"trimtab/eu/platform/.claims":  "first\n",
		"trimtab/eu/platform/web.yaml": "milestone: k.here-1000\n",
	})
	claims, err := Claims{r.writer("eu")}.Read(t.Context())
	testenv.Check(t, err)
	traces, err := r.writer("eu").traces(t.Context())
	if err != nil || string(claims) != "first\n" || len(traces) != 1 {
		t.Errorf("it has the claims %q and the traces %v (%v)", claims, traces, err)
	}
}
