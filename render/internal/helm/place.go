package helm

import (
	"fmt"
	"reflect"
)

// place is where in a template file a render is. It names the draws made there.
type place struct {
	file string
	// depth is that of the file among the templates under way.
	depth int
	// site is the last one passed in that file, and inner the last one below it.
	site, inner string
	counts      map[string]int
}

func newPlace(file string, depth int) *place {
	return &place{file: file, depth: depth, counts: map[string]int{}}
}

// name returns the key of a draw in a memo, and its slot, which leaves the arguments out.
func (p *place) name(function string, args []reflect.Value) (key, slot string) {
	parts := []any{p.file, p.site, p.inner, function}
	slot = p.numbered("slot " + digest(parts...))
	for _, arg := range args {
		parts = append(parts, arg.Interface())
	}
	return p.numbered(digest(parts...)), slot
}

func (p *place) numbered(name string) string {
	p.counts[name]++
	return fmt.Sprint(name, ".", p.counts[name])
}

// tracker follows a render through the template files.
type tracker struct {
	// depth counts the templates under way.
	depth int
	// outer is in the file that is being rendered, and root is that file's context.
	outer *place
	root  reflect.Value
	// included is in a file that it includes whole and with the same context, as
	// for a checksum. That file draws what it draws by itself, so the checksum is true.
	included *place
	// once holds the files that it has included so. A further copy draws its own.
	once map[string]bool
}

func (t *tracker) enter(file string, context any) string {
	t.depth++
	dot := reflect.ValueOf(context)
	switch {
	case t.depth == 1:
		t.outer = newPlace(file, 1)
		t.root = dot
		t.once = map[string]bool{file: true}
	case t.included == nil && !t.once[file] && sameMap(dot, t.root):
		t.included = newPlace(file, t.depth)
		t.once[file] = true
	}
	return ""
}

func sameMap(a, b reflect.Value) bool {
	return a.Kind() == reflect.Map && b.Kind() == reflect.Map && a.UnsafePointer() == b.UnsafePointer()
}

func (t *tracker) leave() string {
	if t.included != nil && t.included.depth == t.depth {
		t.included = nil
	}
	t.depth--
	return ""
}

// at notes a site of a template file.
func (t *tracker) at(site string, items ...any) string {
	t.within(site, items...)
	for _, p := range []*place{t.outer, t.included} {
		if p != nil && p.depth == t.depth {
			p.site = p.inner
		}
	}
	return ""
}

// within notes a site of a helper.
func (t *tracker) within(site string, items ...any) string {
	inner := digest(site, identify(items))
	for _, p := range []*place{t.outer, t.included} {
		if p != nil {
			p.inner = inner
		}
	}
	return ""
}
