package render

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/render/internal/kustomize"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// kustomizer renders kustomizations.
type kustomizer struct {
	pool      *worker.Pool
	reader    *reader
	decrypter *decrypter
	resolver  *trackedResolver
	charts    *chartRenderer
	variables *variables

	drafts *drafts
	notes  *notes
	trace  *trace
}

// run adds the objects of a kustomization to the drafts. file is what errors and positions call it.
func (z *kustomizer) run(ctx context.Context, k *kustomizeFiles, file string) error {
	if err := k.prepareFolder(ctx, k.origin.dir, baseUse{}); err != nil {
		return err
	}
	values := k.secrets.quotable.All()
	if (k.copies || k.secrets.strays) && len(values) > 0 {
		z.trace.copiesSecrets = true
		z.trace.values = append(z.trace.values, values...)
	}
	objects, err := kustomize.Build(ctx, z.pool, k, kustomize.Root{Dir: k.origin.dir, Unrestricted: k.unrestricted})
	if err != nil {
		return z.notes.errorAt(file, displayError{k.secrets.quotable.Clean(shorten(err.Error())), err})
	}
	k.noticeEarlyPatches()
	for _, encoded := range objects {
		var object unstructured.Unstructured
		if err := kubejson.Unmarshal(k.numbers.restore(encoded), &object.Object); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		from := k.origin
		from.position, from.release = k.position(object, takeMark(&object), file)
		if err := z.drafts.document(from, object.Object); err != nil {
			return err
		}
	}
	return nil
}

func (z *kustomizer) newFiles(dir string) *kustomizeFiles {
	return &kustomizeFiles{
		reader:    z.reader,
		decrypter: z.decrypter,
		resolver:  z.resolver,
		charts:    z.charts,
		drafts:    z.drafts,
		notes:     z.notes,
		secrets:   &kustomizeSecrets{variables: z.variables, hidden: z.trace.hidesPlainSecrets()},
		numbers:   numbers{},
		origin:    origin{dir: dir},
		virtual:   map[string][]byte{},
		prepared:  map[string][]byte{},
		inflated:  map[string][][]byte{},
		visited:   map[string]*visit{},
		positions: map[string][]declaration{},
	}
}

// attempts matches kustomize's account of trying each base as a file first.
var attempts = regexp.MustCompile(`accumulating resources: (accumulation err='.*?': )?(recursed accumulation of path '.*?': )?`)

// quotation matches where kustomize repeats a patch or generator, which may be a Secret's.
var quotation = regexp.MustCompile("(?s) with config: `.*`|(from )?\\[patch: \".*\"\\]")

func shorten(text string) string {
	text = quotation.ReplaceAllString(text, "")
	if strings.Contains(text, "must build at directory") {
		return text // here the first attempt has the cause
	}
	return attempts.ReplaceAllString(text, "")
}

// kustomizeFiles serves files to one run of kustomize. They are prepared before it starts,
// so that no worker waits for a download or for another worker.
type kustomizeFiles struct {
	reader    *reader
	decrypter *decrypter
	resolver  *trackedResolver
	// charts renders helmCharts into drafts, from where they are taken back as files.
	charts *chartRenderer
	drafts *drafts
	notes  *notes

	secrets *kustomizeSecrets
	numbers numbers
	// origin is that of every object, but for its position.
	origin origin
	// virtual files are not in the source. prepared ones are, and are served in this form.
	virtual, prepared map[string][]byte
	// inflated has what a virtual file of a chart holds for each use of its kustomization, in the order in which kustomize reads them.
	inflated  map[string][][]byte
	visited   map[string]*visit
	positions map[string][]declaration // by kind
	// copies is true if a kustomization can copy a value from one object to another.
	copies bool

	// edit, if set, changes the kustomization that is built, and given has further resources for it.
	edit  func(*types.Kustomization)
	given []byte
	// unrestricted lets a kustomization name files outside its folder.
	unrestricted bool
}

// noticeEarlyPatches tells of patches that kustomize passes over in silence.
func (k *kustomizeFiles) noticeEarlyPatches() {
	for _, dir := range slices.Sorted(maps.Keys(k.visited)) {
		for _, patch := range k.visited[dir].spec.Patches {
			if t := patch.Target; t != nil && k.positions[service.Kind] != nil && k.positions[t.Kind] == nil && slices.Contains([]string{"Deployment", "Service", "Ingress"}, t.Kind) {
				k.notes.notice("%s: a patch of the kind %s matches nothing, as ServiceDefinitions are expanded later; move it to the App's patches", k.visited[dir].file, t.Kind)
			}
		}
	}
}

func (k *kustomizeFiles) Resolve(name string) (string, bool, error) {
	if _, found := k.virtual[name]; found {
		return name, false, nil
	}
	if _, isGenerated := k.virtual[path.Join(name, kustomizationFiles[0])]; isGenerated {
		return name, true, nil
	}
	return k.reader.resolve(name)
}

func (k *kustomizeFiles) Read(name string) ([]byte, error) {
	if uses := k.inflated[name]; uses != nil {
		k.inflated[name] = append(uses[1:], uses[0])
		return uses[0], nil
	}
	for _, files := range []map[string][]byte{k.prepared, k.virtual} {
		if content, found := files[name]; found {
			return content, nil
		}
	}
	// kustomize tries each base as a file first.
	if k.visited[name] != nil {
		return nil, fs.ErrNotExist
	}
	content, err := k.reader.read(name)
	if isEncrypted(name, content) {
		return nil, fmt.Errorf("%s is encrypted with SOPS, and is decrypted only where a kustomization itself names it", name)
	}
	return content, err
}
