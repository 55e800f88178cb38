package gitrepo

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/hiddeco/sshsig"

	"github.com/trimtab-dev/trimtab/internal/secret/secretfile"
)

// ErrUntrusted means that a commit or an artifact is not signed by any of the keys.
var ErrUntrusted = errors.New("is refused")

// Keys are those whose signatures count.
type Keys struct {
	openPGP openpgp.EntityList
	ssh     []signer
}

var armoredKeys = regexp.MustCompile(`(?s)-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----`)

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
		signers, err := parseSigners(text)
		if err != nil {
			return keys, fmt.Errorf("%s: %w", file, err)
		}
		keys.ssh = append(keys.ssh, signers...)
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
	if why := keys.refuse(payload, commit.PGPSignature, commit.Committer.When); why != "" {
		return r.explain(fmt.Errorf("the commit %s %w: %s; push one that is signed by a listed key", hash, ErrUntrusted, why))
	}
	return nil
}

func (k Keys) refuse(payload io.Reader, armored string, committed time.Time) (why string) {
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
	if why := refuseSigner(k.ssh, signature.PublicKey, committed); why != "" {
		return why
	}
	if sshsig.Verify(payload, signature, signature.PublicKey, signature.HashAlgorithm, "git") != nil {
		return "its SSH signature does not fit its content"
	}
	return ""
}
