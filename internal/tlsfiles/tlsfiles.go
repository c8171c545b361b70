// Package tlsfiles turns the paths of certificates into a client's TLS settings.
package tlsfiles

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// Spec names a private CA and a client certificate. Each is optional.
type Spec struct {
	CAFile     string
	CertFile   string
	KeyFile    string
	ServerName string // if the certificate is not for the host that is dialled
}

// Config reads the files that s names. With none, the system's CAs are trusted.
func (s Spec) Config() (*tls.Config, error) {
	config := &tls.Config{ServerName: s.ServerName, MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA: %w; give a path that weir's user may read", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate; if it is DER, convert it with openssl x509 -inform der", s.CAFile)
		}
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		return nil, errors.New("a client certificate needs its key; set both cert_file and key_file")
	}
	if s.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("load the client certificate: %w; give a readable PEM certificate and its unencrypted key", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
