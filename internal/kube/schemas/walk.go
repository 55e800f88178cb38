package schemas

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// walker compares one object with its shape, and gathers the faults.
type walker struct {
	kind    string
	release int
	path    []step
	faults  []Fault
}

// step is a key, or the index of an item.
type step struct {
	key    string
	isItem bool
}

func (w *walker) value(value any, s *shape) {
	if value == nil || s == nil {
		return
	}
	if mismatch := s.form.mismatch(value); mismatch != "" {
		w.fault("%s", mismatch)
		return
	}
	switch value := value.(type) {
	case map[string]any:
		w.mapping(value, s)
	case []any:
		w.list(value, s)
	}
	if s.rules != nil {
		s.rules.check(w, value)
	}
}

func (w *walker) mapping(mapping map[string]any, s *shape) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if mapping[key] == nil || w.setByServer(key) {
			continue
		}
		w.enter(step{key: key})
		if w.unknown(key, s) {
			w.fault("is not a field of %s", withArticle(w.kind))
			w.faults[len(w.faults)-1].IsUnknown = true
		}
		w.value(mapping[key], s.child(key))
		w.leave()
	}
	for _, key := range s.required {
		value, present := mapping[key]
		// Of a custom object's nulls, only those that its schema allows are still there.
		if value != nil || (present && !s.builtIn) || w.setByServer(key) {
			continue
		}
		w.enter(step{key: key})
		w.fault("is required")
		w.leave()
	}
}

func (w *walker) unknown(key string, s *shape) bool {
	_, declared := s.fields[key]
	mayBeNew := s.builtIn && w.release > linkedRelease
	return s.closed && !declared && !mayBeNew && w.release >= s.former[key]
}

// setByServer reports whether a key of the current mapping is one that an exported manifest
// carries, and that an apply leaves out.
func (w *walker) setByServer(key string) bool {
	switch key {
	case "status":
		return len(w.path) == 0
	case "resourceVersion", "uid", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink":
		return len(w.path) == 1 && w.path[0].key == "metadata"
	}
	return false
}

func (w *walker) list(list []any, s *shape) {
	first := map[string]int{}
	for i, item := range list {
		w.enter(step{key: strconv.Itoa(i), isItem: true})
		id, identified := identity(item, s)
		earlier, repeated := first[id]
		switch {
		case identified && repeated:
			w.fault("%s item %d; remove one of them", sameness(s.keys), earlier)
		case identified:
			first[id] = i
		}
		w.value(item, s.element)
		w.leave()
	}
}

// identity returns what no other item of the list may share with this one, if there is such a thing.
func identity(item any, list *shape) (id string, identified bool) {
	if !list.unique || item == nil {
		return "", false
	}
	if len(list.keys) == 0 {
		return canonical(item), true
	}
	fields, isMapping := item.(map[string]any)
	values := make([]any, len(list.keys))
	for i, key := range list.keys {
		value, present := fields[key.name]
		if !present {
			value = key.fallback
		}
		values[i] = value
	}
	return canonical(values), isMapping && slices.ContainsFunc(values, func(value any) bool { return value != nil })
}

func sameness(keys []listKey) string {
	if len(keys) == 0 {
		return "is the same as"
	}
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.name
	}
	return "has the same " + strings.Join(names, " and ") + " as"
}

// fits reports whether the value at the current path has a shape, and notes no fault.
func (w *walker) fits(value any, s *shape) bool {
	trial := walker{kind: w.kind, release: w.release, path: slices.Clip(w.path)}
	trial.value(value, s)
	return len(trial.faults) == 0
}

func (w *walker) enter(next step) { w.path = append(w.path, next) }
func (w *walker) leave()          { w.path = w.path[:len(w.path)-1] }

// fault notes a fault at the current path, which is the subject of the message.
func (w *walker) fault(format string, args ...any) {
	var keys []string
	var subject strings.Builder
	for i, step := range w.path {
		keys = append(keys, step.key)
		switch {
		case step.isItem:
			subject.WriteString("[" + step.key + "]")
		case !isWord(step.key):
			subject.WriteString("[" + strconv.Quote(step.key) + "]")
		case i > 0:
			subject.WriteString("." + step.key)
		default:
			subject.WriteString(step.key)
		}
	}
	if len(keys) == 0 {
		subject.WriteString("the " + w.kind)
	}
	w.faults = append(w.faults, Fault{Path: keys, Message: subject.String() + " " + fmt.Sprintf(format, args...)})
}

func isWord(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

// withArticle gives "a Deployment", "an Ingress" or "an HTTPRoute".
func withArticle(kind string) string {
	vowelSounds := "AEIO"
	if len(kind) > 1 && unicode.IsUpper(rune(kind[1])) {
		vowelSounds = "AEFHILMNORSX" // the letters are spoken one by one
	}
	if strings.Contains(vowelSounds, kind[:1]) {
		return "an " + kind
	}
	return "a " + kind
}
