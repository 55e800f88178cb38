package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/trimtab-dev/trimtab/internal/secretfile"
)

// ErrUntrusted means that a commit is not signed by any of the keys.
var ErrUntrusted = errors.New("is refused")

// Keys are those whose signatures count.
type Keys struct {
	openPGP openpgp.EntityList
	ssh     []ssh.PublicKey
}

var armoredKeys = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----`)

// sshKey finds a key behind the names and options of its line.
var sshKey = regexp.MustCompile(`\S+[ \t]+AAAA\S+`)

// ReadKeys reads files of armored OpenPGP keys, or of SSH public keys one to a line.
func ReadKeys(files []string) (keys Keys, err error) {
	for _, file := range files {
		text, err := secretfile.Read(file)
		if err != nil {
			return keys, fmt.Errorf("the signing keys: %w", err)
		}
		before := len(keys.openPGP) + len(keys.ssh)
		for _, block := range armoredKeys.FindAllString(text, -1) {
			entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(block))
			if err != nil {
				return keys, fmt.Errorf("%s: %w", file, err)
			}
			keys.openPGP = append(keys.openPGP, entities...)
		}
		for line := range strings.Lines(text) {
			if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(sshKey.FindString(line))); err == nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				keys.ssh = append(keys.ssh, key)
			}
		}
		if len(keys.openPGP)+len(keys.ssh) == before {
			return keys, fmt.Errorf("%s holds neither an armored OpenPGP public key nor an SSH public key", file)
		}
	}
	return keys, nil
}

// Verify checks the signature of a fetched commit. go-git's own Verify knows only OpenPGP.
func (r *Repo) Verify(hash plumbing.Hash, keys Keys) error {
	r.mu.Lock()
	commit, err := object.GetCommit(r.store, hash)
	signed := &plumbing.MemoryObject{}
	if err == nil {
		err = commit.EncodeWithoutSignature(signed)
	}
	r.mu.Unlock()
	if err != nil {
		return r.explain(err)
	}
	payload, _ := signed.Reader() // it is in memory
	if why := keys.refuse(payload, commit.PGPSignature); why != "" {
		return r.explain(fmt.Errorf("the commit %s %w: %s; push one that is signed by a listed key", hash, ErrUntrusted, why))
	}
	return nil
}

func (k Keys) refuse(payload io.Reader, armored string) (why string) {
	if armored == "" {
		return "it is not signed"
	}
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		if _, err := openpgp.CheckArmoredDetachedSignature(k.openPGP, payload, strings.NewReader(armored), nil); err != nil {
			return err.Error()
		}
		return ""
	}
	if !slices.ContainsFunc(k.ssh, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), signature.PublicKey.Marshal()) }) {
		return "it is signed by the unknown SSH key " + ssh.FingerprintSHA256(signature.PublicKey)
	}
	if sshsig.Verify(payload, signature, signature.PublicKey, signature.HashAlgorithm, "git") != nil {
		return "its SSH signature does not fit its content"
	}
	return ""
}
