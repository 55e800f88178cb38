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

	"github.com/trimtab-dev/trimtab/internal/secret/standin"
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

// Options say what Decrypt returns.
type Options struct {
	// SecretKey, if set, is the key of the Secret that the file becomes. Its extension gives the format.
	SecretKey string
	// StandIns puts a stand-in in the place of each value.
	StandIns bool
}

// Decrypt returns the plain text of a file that Is encrypted, and the values
// that were. keys is the text of an age key file. No error quotes a value.
func Decrypt(name string, content []byte, keys string, options Options) (plain []byte, values []string, err error) {
	defer func() {
		// The library trusts the shape of a value, such as the length of its nonce.
		if recover() != nil {
			plain = nil
			values = nil
			err = errDamaged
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
	cipher := &recorder{Cipher: aes.NewCipher(), ofObject: isObject(tree) && options.SecretKey == "", standIns: options.StandIns}
	mac, err := tree.Decrypt(key, cipher)
	if err != nil {
		return nil, nil, errDamaged
	}
	stated, err := cipher.Cipher.Decrypt(tree.Metadata.MessageAuthenticationCode, key, tree.Metadata.LastModified.Format(time.RFC3339))
	if err != nil || stated != mac && !options.StandIns {
		return nil, nil, errDamaged
	}
	if options.SecretKey != "" {
		store = storeForKey(options.SecretKey, store, tree)
	}
	plain, err = store.EmitPlainFile(tree.Branches)
	if err != nil {
		return nil, nil, errFormat
	}
	return plain, cipher.values, nil
}

var (
	errMetadata = errors.New("its SOPS metadata cannot be read; encrypt it again")
	errFormat   = errors.New("its content does not fit the format that its name or key asks for; change the extension")
	errDamaged  = errors.New("it has been changed since SOPS encrypted it; restore it, and edit it with sops")
)

func isObject(tree sops.Tree) bool {
	return len(tree.Branches) > 0 && slices.ContainsFunc(tree.Branches[0], func(item sops.TreeItem) bool { return item.Key == "apiVersion" })
}

// recorder notes each value that it decrypts. SOPS encrypts an object's name
// and kind too unless told not to, and those cannot be kept secret.
type recorder struct {
	aes.Cipher
	ofObject, standIns bool
	values             []string
}

func (r *recorder) Decrypt(ciphertext string, key []byte, field string) (any, error) {
	value, err := r.Cipher.Decrypt(ciphertext, key, field)
	if err != nil || r.ofObject && identifies(field) {
		return value, err
	}
	switch secret := value.(type) {
	case bool, nil:
		return value, nil
	case sops.Comment:
		if r.standIns {
			secret.Value = standin.Text(secret.Value)
		}
		return secret, nil
	case time.Time:
		if r.standIns {
			value = secret.Add(400*24*time.Hour + time.Hour + time.Minute + time.Second)
		}
	default:
		if r.standIns {
			value = standin.Value(value)
		}
	}
	text, err := sops.ToBytes(value)
	r.values = append(r.values, string(text))
	return value, err
}

func identifies(field string) bool {
	return slices.Contains([]string{"apiVersion:", "kind:", "type:", "metadata:name:", "metadata:namespace:"}, field) || strings.HasPrefix(field, "metadata:labels:")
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
