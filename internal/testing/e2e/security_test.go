package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/internal/testing/rig"
)

type certificate struct {
	*x509.Certificate
	key               *ecdsa.PrivateKey
	certFile, keyFile string
}

// issue makes a certificate for 127.0.0.1, or with no issuer, a CA.
func issue(t *testing.T, name string, issuer *certificate) *certificate {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	c := &certificate{key: key, Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: issuer == nil, BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = c
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, c.Certificate, issuer.Certificate, key.Public(), issuer.key)
	private, marshalErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(keyErr, signErr, marshalErr); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	c.certFile = write(t, filepath.Join(dir, "cert.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	c.keyFile = write(t, filepath.Join(dir, "key.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	return c
}

func passwordFile(t *testing.T, user, password string) string {
	const salt = "twelve bytes"
	hash, encode := sha512.Sum512([]byte(password+salt)), base64.StdEncoding.EncodeToString
	return write(t, filepath.Join(t.TempDir(), "passwords"), fmt.Sprintf("%s:$6$%s$%s\n", user, encode([]byte(salt)), encode(hash[:])))
}

func TestPasswordsCertificatesAndWebsockets(t *testing.T) {
	t.Parallel()
	ca := issue(t, "ca", nil)
	server, client, stranger := issue(t, "broker", ca), issue(t, "gateway", ca), issue(t, "another ca", nil)
	tlsPort, wsPort, wssPort := rig.FreePort(t), rig.FreePort(t), rig.FreePort(t)
	certificates := fmt.Sprintf("\ncafile %s\ncertfile %s\nkeyfile %s", ca.certFile, server.certFile, server.keyFile)
	const websockets = "\nprotocol websockets\nsocket_domain ipv4"
	s := newSite(t, "password_file "+passwordFile(t, "weir", "s3cret")+
		fmt.Sprintf("\nlistener %d 127.0.0.1\nrequire_certificate true", tlsPort)+certificates+
		fmt.Sprintf("\nlistener %d 127.0.0.1", wsPort)+websockets+
		fmt.Sprintf("\nlistener %d 127.0.0.1", wssPort)+websockets+certificates)
	const raw = `name: raw, topic: "s/{device}", time: {field: ts}, window: {type: none}`
	mutual := func(ca *certificate) string {
		return fmt.Sprintf(`url: "tls://127.0.0.1:%d", tls: {ca_file: %q, cert_file: %q, key_file: %q}`, tlsPort, ca.certFile, client.certFile, client.keyFile)
	}
	plain := s.mqtt
	for i, settings := range []string{
		plain + ", username: weir, password: s3cret",
		mutual(ca),
		fmt.Sprintf(`url: "ws://127.0.0.1:%d/mqtt"`, wsPort),
		fmt.Sprintf(`url: "wss://127.0.0.1:%d/mqtt", tls: {ca_file: %q}`, wssPort, ca.certFile),
	} {
		s.mqtt = settings
		s.configure(raw)
		s.agent.Start()
		s.publish("s/a", i, `"v":1`)
		s.await("SELECT count(v) AS n FROM raw", float64(i+1))
		s.agent.Stop()
	}
	for settings, want := range map[string]string{
		plain + ", username: weir, password: hunter2": "mqtt.password",
		mutual(stranger): "unknown authority",
		fmt.Sprintf(`url: "tls://127.0.0.1:%d", tls: {ca_file: %q}`, tlsPort, ca.certFile): "cannot connect",
	} {
		s.mqtt = settings
		s.configure(raw)
		out, errs := weir(t, 1, "", "check", "--connect", "--config", s.agent.Config)
		if mustContain(t, errs, want); strings.Contains(out+errs, "hunter2") {
			t.Errorf("the password was printed: %s%s", out, errs)
		}
	}
}
