package jq

import (
	"reflect"

	"github.com/itchyny/gojq"
)

// frame surrounds an expression. Its select passes over an item for which a
// built-in function, such as any or map, iterates over something absent.
const frame = `
def select(f):
  if (try f catch if . == "cannot iterate over: null" then false else error end) then . else empty end;
path(.)`

// tolerant returns path(query), changed so that one item's absent list does
// not end the search through the other items.
func tolerant(query *gojq.Query) (*gojq.Query, error) {
	program, err := gojq.Parse(frame)
	if err != nil {
		return nil, err
	}
	eachTerm(reflect.ValueOf(query), iterateOptionally)
	program.Term.Func.Args[0] = query
	return program, nil
}

// iterateOptionally turns each [] of a term into []?.
func iterateOptionally(term *gojq.Term) {
	var suffixes []*gojq.Suffix
	for i, suffix := range term.SuffixList {
		suffixes = append(suffixes, suffix)
		if suffix.Iter && (i+1 == len(term.SuffixList) || !term.SuffixList[i+1].Optional) {
			suffixes = append(suffixes, &gojq.Suffix{Optional: true})
		}
	}
	term.SuffixList = suffixes
}

// eachTerm uses reflection, because gojq has twenty kinds of node and no visitor.
func eachTerm(node reflect.Value, visit func(*gojq.Term)) {
	switch node.Kind() {
	case reflect.Pointer:
		if node.IsNil() {
			return
		}
		eachTerm(node.Elem(), visit)
		if term, ok := reflect.TypeAssert[*gojq.Term](node); ok {
			visit(term)
		}
	case reflect.Struct:
		for i := range node.NumField() {
			eachTerm(node.Field(i), visit)
		}
	case reflect.Slice:
		for i := range node.Len() {
			eachTerm(node.Index(i), visit)
		}
	}
}
