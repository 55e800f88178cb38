package encrypted

import (
	"path"

	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/stores/dotenv"
	"github.com/getsops/sops/v3/stores/ini"
	"github.com/getsops/sops/v3/stores/json"
	"github.com/getsops/sops/v3/stores/yaml"
)

// storeForKey returns the format that the key of a Secret asks for, as in Flux.
// own is the file's, which holds where the key does not say.
func storeForKey(key string, own sops.Store, tree sops.Tree) sops.Store {
	if _, isBinary := own.(*json.BinaryStore); isBinary {
		return own
	}
	switch path.Ext(key) {
	case ".yaml", ".yml":
		return yaml.NewStore(&config.YAMLStoreConfig{})
	case ".json", ".dockerconfigjson":
		return json.NewStore(&config.NewStoresConfig().JSON)
	case ".env":
		return dotenv.NewStore(&config.DotenvStoreConfig{})
	case ".ini":
		return ini.NewStore(&config.INIStoreConfig{})
	}
	if len(tree.Branches) == 1 && len(tree.Branches[0]) == 1 {
		if _, wrapsFile := valueIn(tree.Branches[0], "data").(string); wrapsFile {
			return json.NewBinaryStore(&config.JSONBinaryStoreConfig{})
		}
	}
	return own
}
