package render

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

// numbers go through kustomize in the place of references, where it wants a number or decides by
// itself whether a value is one. Each maps to its reference.
type numbers map[string]string

// standIn puts a number in the place of a reference. It is the same in every render, as a generated name may follow from it.
func (n numbers) standIn(node *yaml.Node) {
	const unlikely = 7_391_000_000_000_000 // a float64 still holds it exactly
	number := strconv.FormatInt(unlikely+int64(crc32.ChecksumIEEE([]byte(node.Value))), 10)
	n[number] = node.Value
	*node = yaml.Node{Kind: yaml.ScalarNode, Anchor: node.Anchor, Value: number}
}

// restore gives an object its references back, with the mark for a type where kustomize has left a number.
func (n numbers) restore(object []byte) []byte {
	for number, reference := range n {
		quoted, _ := json.Marshal(reference) // it is text
		escaped := string(quoted[1 : len(quoted)-1])
		object = bytes.ReplaceAll(object, []byte(`":`+number), []byte(`":"`+vars.Typed+escaped+`"`))
		object = bytes.ReplaceAll(object, []byte(number), []byte(escaped))
	}
	return object
}

// standInForCounts is for the counts of replicas at some keys of a document.
func (k *kustomizeFiles) standInForCounts(document *yaml.Node, keys ...string) {
	for _, node := range scalarsAt(document, keys...) {
		if k.secrets.variables != nil && strings.Contains(node.Value, vars.Mark) {
			k.numbers.standIn(node)
		}
	}
}

// standInForValue is for a ValueAddTransformer, whose value takes its quotes from the field that it goes to.
func (k *kustomizeFiles) standInForValue(document *yaml.Node) {
	for _, node := range scalarsAt(document, "value") {
		if k.secrets.variables.readsTyped(node.Value) {
			k.numbers.standIn(node)
			k.notes.usesEdition(2, true)
		}
	}
}
