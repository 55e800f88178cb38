package recipe

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
)

// ReadLogin adds to a login what a Secret has in the keys that Flux reads.
func ReadLogin(login *access.Login, data map[string][]byte) error {
	for _, key := range []string{"githubAppPrivateKey", "tls.key"} {
		if data[key] != nil {
			return errors.New("trimtab cannot sign in with its " + key + "; the operator can give the source credentials for that host")
		}
	}
	take := func(field *string, keys ...string) {
		for _, key := range keys {
			*field = cmp.Or(*field, string(data[key]))
		}
	}
	take(&login.Username, "username")
	take(&login.Password, "password")
	take(&login.BearerToken, "bearerToken")
	take(&login.SSHKey, "identity")
	take(&login.KnownHosts, "known_hosts")
	take(&login.CA, "ca.crt", "caFile")
	if config := data[".dockerconfigjson"]; config != nil {
		return readDockerConfig(login, config)
	}
	return nil
}

func readDockerConfig(login *access.Login, encoded []byte) error {
	var config struct {
		Auths map[string]struct{ Username, Password, Auth string }
	}
	if json.Unmarshal(encoded, &config) != nil { // the cause may quote it
		return errors.New("its .dockerconfigjson is not JSON")
	}
	for address, entry := range config.Auths {
		if registryOf(address) != registryOf(login.URL) {
			continue
		}
		pair, _ := base64.StdEncoding.DecodeString(entry.Auth) // without it the two fields count
		user, password, _ := strings.Cut(string(pair), ":")
		login.Username = cmp.Or(entry.Username, user)
		login.Password = cmp.Or(entry.Password, password)
	}
	return nil
}

func registryOf(address string) string {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	host, _, _ := strings.Cut(strings.ToLower(address), "/")
	if strings.HasSuffix(host, ".docker.io") {
		return "docker.io"
	}
	return host
}
