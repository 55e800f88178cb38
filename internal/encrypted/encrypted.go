// Package encrypted decrypts SOPS files with age keys, in memory. It never
// turns to the other key services that a file may name, which would send this
// machine's cloud credentials wherever a repository says.
package encrypted

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/getsops/sops/v3"
	"github.com/getsops/sops/v3/aes"
	sopsage "github.com/getsops/sops/v3/age"
	"github.com/getsops/sops/v3/config"
	"github.com/getsops/sops/v3/keyservice"
	"github.com/getsops/sops/v3/logging"
	"github.com/getsops/sops/v3/stores/dotenv"
	"github.com/getsops/sops/v3/stores/ini"
	"github.com/getsops/sops/v3/stores/json"
	"github.com/getsops/sops/v3/stores/yaml"
	"google.golang.org/grpc"
)

func init() {
	// The library logs comments and other pieces of the file.
	for _, logger := range logging.Loggers {
		logger.SetOutput(io.Discard)
	}
}

var (
	yamlMark = regexp.MustCompile(`(?m)^sops:[ \t]*\r?\n(?:[ \t].*\n)*?[ \t]+mac: ['"]?ENC\[`)
	jsonMark = regexp.MustCompile(`(?s)^\s*\{.*"sops":\s*\{.*"mac":\s*"ENC\[`)
	envMark  = regexp.MustCompile(`(?m)^sops_mac=ENC\[`)
	iniMark  = regexp.MustCompile(`(?ms)^\[sops\]\r?$.*^mac\s*=\s*ENC\[`)
)

// storeOf goes by the content, since people add .enc or .sops to a name.
func storeOf(name string, content []byte) sops.Store {
	switch {
	case !bytes.Contains(content, []byte("ENC[AES256_GCM,")):
		return nil
	case jsonMark.Match(content) && !strings.Contains(strings.ToLower(path.Base(name)), ".json") && isBinary(content):
		return json.NewBinaryStore(&config.JSONBinaryStoreConfig{})
	case jsonMark.Match(content):
		return json.NewStore(&config.NewStoresConfig().JSON)
	case yamlMark.Match(content):
		return yaml.NewStore(&config.YAMLStoreConfig{})
	case envMark.Match(content):
		return dotenv.NewStore(&config.DotenvStoreConfig{})
	case iniMark.Match(content):
		return ini.NewStore(&config.INIStoreConfig{})
	}
	return nil
}

// isBinary is true for the wrapping that SOPS gives a file of no known format.
func isBinary(content []byte) bool {
	var fields map[string]stdjson.RawMessage
	return stdjson.Unmarshal(content, &fields) == nil && len(fields) == 2 && bytes.HasPrefix(fields["data"], []byte(`"`))
}

// Is reports whether a file is encrypted.
func Is(name string, content []byte) bool { return storeOf(name, content) != nil }

// Decrypt returns the plain text of a file that Is encrypted, and the values
// that were. keys is the text of an age key file. No error quotes a value.
func Decrypt(name string, content []byte, keys string) (plain []byte, values []string, err error) {
	defer func() {
		// The library trusts the shape of a value, such as the length of its nonce.
		if recover() != nil {
			plain, values, err = nil, nil, errDamaged
		}
	}()
	store := storeOf(name, content)
	tree, err := store.LoadEncryptedFile(content)
	if err != nil {
		return nil, nil, errMetadata
	}
	key, err := dataKey(&tree.Metadata, keys)
	if err != nil {
		return nil, nil, err
	}
	cipher := &recorder{Cipher: aes.NewCipher()}
	mac, err := tree.Decrypt(key, cipher)
	if err != nil {
		return nil, nil, errDamaged
	}
	if stated, err := cipher.Cipher.Decrypt(tree.Metadata.MessageAuthenticationCode, key, tree.Metadata.LastModified.Format(time.RFC3339)); err != nil || stated != mac {
		return nil, nil, errDamaged
	}
	if plain, err = store.EmitPlainFile(tree.Branches); err != nil {
		return nil, nil, errDamaged
	}
	if isObject(tree) {
		return plain, cipher.content, nil
	}
	return plain, append(cipher.content, cipher.identity...), nil
}

var (
	errMetadata = errors.New("its SOPS metadata cannot be read; encrypt it again")
	errDamaged  = errors.New("it has been changed since SOPS encrypted it; restore it, and edit it with sops")
)

func isObject(tree sops.Tree) bool {
	return len(tree.Branches) > 0 && slices.ContainsFunc(tree.Branches[0], func(item sops.TreeItem) bool { return item.Key == "apiVersion" })
}

// recorder notes each value that it decrypts. SOPS encrypts an object's name
// and kind too unless told not to, and those cannot be kept secret.
type recorder struct {
	aes.Cipher
	content, identity []string
}

func (r *recorder) Decrypt(ciphertext string, key []byte, field string) (any, error) {
	value, err := r.Cipher.Decrypt(ciphertext, key, field)
	text, _ := sops.ToBytes(value) // it is nil where err is not
	switch value.(type) {
	case sops.Comment, bool, nil:
	default:
		if slices.Contains([]string{"apiVersion:", "kind:", "type:", "metadata:name:", "metadata:namespace:"}, field) || strings.HasPrefix(field, "metadata:labels:") {
			r.identity = append(r.identity, string(text))
		} else {
			r.content = append(r.content, string(text))
		}
	}
	return value, err
}

func dataKey(metadata *sops.Metadata, keys string) ([]byte, error) {
	var recipients []string
	for _, key := range slices.Concat(metadata.KeyGroups...) {
		if key, isAge := key.(*sopsage.MasterKey); isAge {
			recipients = append(recipients, key.Recipient)
		}
	}
	wanted := strings.Join(recipients, " or ")
	switch {
	case recipients == nil:
		return nil, errors.New("it is encrypted with SOPS but for no age key, the only kind that trimtab takes; add one with sops updatekeys")
	case strings.TrimSpace(keys) == "":
		return nil, fmt.Errorf("it is encrypted with SOPS, and there is no key; give that of %s with --age-key-file", wanted)
	}
	identities, err := age.ParseIdentities(strings.NewReader(keys))
	if err != nil {
		return nil, errors.New("it is encrypted with SOPS, and the age key file has a line that is not a key; keep only comments and the keys that age-keygen prints")
	}
	key, err := metadata.GetDataKeyWithKeyServices([]keyservice.KeyServiceClient{ageOnly{identities: identities}}, nil)
	if err != nil {
		return nil, fmt.Errorf("it is encrypted with SOPS, and no key fits; add that of %s to the age key file", wanted)
	}
	return key, nil
}

// ageOnly is a key service that only decrypts, and only with age.
type ageOnly struct {
	keyservice.KeyServiceClient
	identities sopsage.ParsedIdentities
}

func (a ageOnly) Decrypt(_ context.Context, request *keyservice.DecryptRequest, _ ...grpc.CallOption) (*keyservice.DecryptResponse, error) {
	if request.GetKey().GetAgeKey() == nil {
		return nil, errors.ErrUnsupported
	}
	key := &sopsage.MasterKey{EncryptedKey: string(request.GetCiphertext())}
	a.identities.ApplyToMasterKey(key)
	plain, err := key.Decrypt()
	return &keyservice.DecryptResponse{Plaintext: plain}, err
}
