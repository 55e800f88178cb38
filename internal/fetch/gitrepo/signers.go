package gitrepo

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// signer is an SSH key with the options that its line of allowed_signers gives it.
type signer struct {
	key ssh.PublicKey
	// unfit says why it never signs a commit.
	unfit string
	// validAfter and validBefore are zero where there is no such bound.
	validAfter, validBefore time.Time
}

var (
	// sshKey finds a key behind the names and options of its line.
	sshKey       = regexp.MustCompile(`\S+[ \t]+AAAA\S+`)
	signerOption = regexp.MustCompile(`(?i)[ \t,](?:(cert-authority)\b|(namespaces|valid-after|valid-before)="([^"]*)")`)
)

// parseSigners reads the lines that have a key, and passes over the others.
func parseSigners(text string) (signers []signer, err error) {
	for i, line := range strings.Split(text, "\n") {
		written := sshKey.FindString(line)
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(written))
		if err != nil || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		s := signer{key: key}
		options, _, _ := strings.Cut(line, written)
		for _, option := range signerOption.FindAllStringSubmatch(" "+options, -1) {
			if err := s.set(strings.ToLower(option[1]+option[2]), option[3]); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
		}
		signers = append(signers, s)
	}
	return signers, nil
}

func (s *signer) set(option, value string) (err error) {
	switch option {
	case "cert-authority":
		s.unfit = "is listed only as a certificate authority"
	case "namespaces":
		if !admitsGit(value) {
			s.unfit = "is listed only for the namespaces " + value
		}
	case "valid-after":
		s.validAfter, err = parseSignerTime(value)
	case "valid-before":
		s.validBefore, err = parseSignerTime(value)
	}
	return err
}

// admitsGit matches git's namespace against a list of patterns, in which ! excludes.
func admitsGit(patterns string) (admitted bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		matches, _ := path.Match(pattern, "git") // a malformed pattern matches nothing
		if matches && excludes {
			return false
		}
		admitted = admitted || matches
	}
	return admitted
}

// parseSignerTime takes local time, or UTC with a Z at the end.
func parseSignerTime(text string) (time.Time, error) {
	digits, utc := strings.CutSuffix(strings.ToUpper(text), "Z")
	zone := time.Local
	if utc {
		zone = time.UTC
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if at, err := time.ParseInLocation(layout, digits, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("the time %q is not of the form YYYYMMDD[HHMM[SS]][Z]", text)
}

// refuseSigner says why a key may not sign a commit of some time, or returns "" if any of its lines lets it.
func refuseSigner(signers []signer, key ssh.PublicKey, committed time.Time) (why string) {
	fingerprint := ssh.FingerprintSHA256(key)
	why = "it is signed by the unknown SSH key " + fingerprint
	for _, s := range signers {
		if !bytes.Equal(s.key.Marshal(), key.Marshal()) {
			continue
		}
		expired := !s.validBefore.IsZero() && committed.After(s.validBefore)
		switch {
		case s.unfit != "":
			why = "its SSH key " + fingerprint + " " + s.unfit
		case expired || committed.Before(s.validAfter):
			why = "its SSH key " + fingerprint + " is not valid at the commit's time"
		default:
			return ""
		}
	}
	return why
}
