package encrypted

import (
	"slices"
	"strings"

	"github.com/getsops/sops/v3"
)

// Replace returns the text of a file that Is encrypted, with a stand-in for each
// encrypted value. An object whose kind or name is encrypted is left out, and
// then whole is false.
func Replace(name string, content []byte, standIn func(ciphertext string) string) (plain []byte, whole bool, err error) {
	store := storeOf(name, content)
	tree, err := store.LoadEncryptedFile(content)
	if err != nil {
		return nil, false, errMetadata
	}
	kept := slices.DeleteFunc(slices.Clone(tree.Branches), isNameless)
	for i, branch := range kept {
		kept[i] = replace(branch, standIn).(sops.TreeBranch)
	}
	if len(kept) > 0 {
		plain, err = store.EmitPlainFile(kept)
	}
	if err != nil {
		return nil, false, errDamaged
	}
	return plain, len(kept) == len(tree.Branches), nil
}

func isCiphertext(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(text, "ENC[AES256_GCM,")
}

func valueIn(branch sops.TreeBranch, key string) any {
	if i := slices.IndexFunc(branch, func(item sops.TreeItem) bool { return item.Key == key }); i >= 0 {
		return branch[i].Value
	}
	return nil
}

func isNameless(branch sops.TreeBranch) bool {
	metadata, _ := valueIn(branch, "metadata").(sops.TreeBranch)
	identity := []any{valueIn(branch, "apiVersion"), valueIn(branch, "kind"), valueIn(metadata, "name"), valueIn(metadata, "namespace")}
	return identity[0] != nil && slices.ContainsFunc(identity, isCiphertext)
}

func replace(node any, standIn func(string) string) any {
	switch node := node.(type) {
	case sops.TreeBranch:
		for i, item := range node {
			node[i].Value = replace(item.Value, standIn)
		}
	case []any:
		for i, item := range node {
			node[i] = replace(item, standIn)
		}
	case string:
		switch {
		case !isCiphertext(node):
		case strings.HasSuffix(node, ",type:bool]"):
			return false
		case strings.HasSuffix(node, ",type:int]"), strings.HasSuffix(node, ",type:float]"):
			return 1
		case strings.HasSuffix(node, ",type:comment]"):
			return sops.Comment{Value: "encrypted"}
		default:
			return standIn(node)
		}
	}
	return node
}
