package statusbranch

import (
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// v1alpha1Files returns a status branch of that format. Such branches exist in
// people's repositories, so the files never change; a new format gets a new folder.
func v1alpha1Files(t *testing.T) map[string]string {
	files, dir := map[string]string{}, os.DirFS("testdata/v1alpha1")
	for _, name := range []string{"README.md", "trimtab/eu/platform/_source.yaml", "trimtab/eu/platform/db.yaml"} {
		content, err := fs.ReadFile(dir, name)
		testenv.Check(t, err)
		files[name] = string(content)
	}
	return files
}

// v1alpha1State is what those files say.
func v1alpha1State() event.State {
	db := synced("db", "3f786850e387550fdab836ed7e6dc881de23001b")
	db.Status.Message = "2 deletions are held"
	db.Entries = append(db.Entries,
		inventory.Entry{Key: inventory.Key{Kind: "Namespace", Name: "archive"}, Hold: inventory.Hold{Reason: "it was adopted"}},
		inventory.Entry{Key: inventory.Key{Kind: "PersistentVolumeClaim", Namespace: "db", Name: "data"}, Hold: inventory.Hold{Reason: "it holds data"}},
		inventory.Entry{Key: inventory.Key{Group: "apps", Kind: "StatefulSet", Namespace: "db", Name: "db"}},
	)
	state := stateOf(db)
	state.Revision, state.Error = "89e6c98d92887913cadf06b2adb97f26cde4849b", `trimtab.yaml:7: unknown field "spec.name_space"`
	return state
}

func TestAV1alpha1BranchIsReadWhole(t *testing.T) {
	overEachTransport(t, func(t *testing.T, r *remote) {
		kept, b := v1alpha1Files(t), r.writer("eu")
		r.publish(kept)
		r.maintain()
		tip, err := b.Repo.Fetch(t.Context(), statusBranch)
		testenv.Check(t, err)
		_, got, err := b.read(tip)
		testenv.Check(t, err)
		if want := b.files(v1alpha1State()); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}

		// Another cluster's writer builds the table anew from what it read.
		testenv.Check(t, r.report(r.writer("us"), stateOf(synced("web", "r1"))))
		r.wantCommits(2, "another cluster's report")
		testenv.Contains(t, r.Show(statusBranch, readmeFile), strings.SplitAfter(kept[readmeFile], "\n")...)
	})
}

func TestReportingWhatAV1alpha1BranchSaysCommitsNothing(t *testing.T) {
	overEachTransport(t, func(t *testing.T, r *remote) {
		r.publish(v1alpha1Files(t))
		testenv.Check(t, r.report(r.writer("eu"), v1alpha1State()))
		r.wantCommits(1, "reporting the same state")
	})
}

func TestANewBranchIsWrittenAsV1alpha1(t *testing.T) {
	r := newRemote(t)
	testenv.Check(t, r.report(r.writer("eu"), v1alpha1State()))
	for name, want := range v1alpha1Files(t) {
		if got := r.Show(statusBranch, name); got != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}
}
