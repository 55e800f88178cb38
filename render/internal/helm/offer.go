package helm

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"
	"golang.org/x/crypto/bcrypt"
)

// couldReturn reports whether a function could have returned a value for its
// arguments. A hash of a password that has since been changed is thus not kept.
func couldReturn(function string, args []reflect.Value, value []byte) bool {
	if makesCertificate(function) {
		var pair certificate
		return json.Unmarshal(value, &pair) == nil && pair.answers(function, args)
	}
	var text string
	_ = json.Unmarshal(value, &text) // only a number is none
	switch function {
	case "bcrypt":
		return hashes(text, args[0].String())
	case "htpasswd":
		hash, ofUser := strings.CutPrefix(text, args[0].String()+":")
		return ofUser && hashes(hash, args[1].String())
	case "encryptAES":
		return encrypts(text, args[0].String(), args[1].String())
	}
	return true
}

func hashes(hash, password string) bool {
	const dearest = 14 // each step doubles the time
	cost, err := bcrypt.Cost([]byte(hash))
	return err == nil && cost <= dearest && bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
}

func encrypts(ciphertext, password, text string) (ok bool) {
	defer func() { _ = recover() }() // sprig panics on a wrong length or padding
	decrypt := sprig.TxtFuncMap()["decryptAES"].(func(string, string) (string, error))
	decrypted, err := decrypt(password, ciphertext)
	return err == nil && decrypted == text
}

func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParseCertificate(block.Bytes) // it is nil if it is none
	return parsed
}

// certificateIn returns nil if a draw's value is no certificate.
func certificateIn(value []byte) *x509.Certificate {
	var pair certificate
	_ = json.Unmarshal(value, &pair) // other draws leave it empty
	return parseCertificate(pair.Cert)
}

// IsDue reports whether a draw's value is a certificate that a change renews: one past half of its life.
func IsDue(value []byte) bool {
	parsed := certificateIn(value)
	return parsed != nil && time.Until(parsed.NotAfter) < time.Since(parsed.NotBefore)
}

func (c certificate) hasItsKey() bool {
	_, err := tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
	return err == nil
}

// answers reports whether a certificate has the names, the term, the issuer and the key
// that a call asks for, and is not about to expire.
func (c certificate) answers(function string, args []reflect.Value) bool {
	parsed := parseCertificate(c.Cert)
	if parsed == nil || parsed.Subject.CommonName != args[0].String() || time.Until(parsed.NotAfter) < parsed.NotAfter.Sub(parsed.NotBefore)/10 {
		return false
	}
	if strings.HasSuffix(function, "WithKey") && !(certificate{c.Cert, args[len(args)-1].String()}).hasItsKey() {
		return false
	}
	if strings.HasPrefix(function, "genCA") {
		return parsed.IsCA && lasts(parsed, args[1].Int())
	}
	if !lasts(parsed, args[3].Int()) {
		return false
	}
	if fmt.Sprint(parsed.IPAddresses) != fmt.Sprint(args[1].Interface()) || fmt.Sprint(parsed.DNSNames) != fmt.Sprint(args[2].Interface()) {
		return false
	}
	if strings.HasPrefix(function, "genSelfSigned") {
		return true
	}
	issuer := parseCertificate(args[4].FieldByName("Cert").String())
	return issuer != nil && parsed.CheckSignatureFrom(issuer) == nil
}

func lasts(c *x509.Certificate, days int64) bool {
	const day = 24 * time.Hour
	return int64(c.NotAfter.Sub(c.NotBefore).Round(day)/day) == days
}

// signsWithoutKey reports whether a call would sign with an authority of which
// only the certificate was recovered. Few charts store its key.
func signsWithoutKey(function string, args []reflect.Value) bool {
	if !slices.Contains([]string{"genSignedCert", "genSignedCertWithKey"}, function) {
		return false
	}
	return !certificate{args[4].FieldByName("Cert").String(), args[4].FieldByName("Key").String()}.hasItsKey()
}
