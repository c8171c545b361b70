package agent

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const identityFile = "identity.json"

// stockHostNames come with an image, so many gateways share them.
var stockHostNames = []string{"", "localhost", "raspberrypi", "openwrt", "debian", "ubuntu", "dietpi", "beaglebone", "buildroot", "alpine"}

// Identity is what a gateway is called, fixed at its first start.
type Identity struct {
	ClientID string `json:"client_id"`
	Host     string `json:"host"`
}

func newIdentity(host string) Identity {
	unique := strings.ToLower(rand.Text())
	if slices.Contains(stockHostNames, strings.ToLower(host)) {
		host = strings.TrimPrefix(host+"-"+unique[:6], "-")
	}
	return Identity{ClientID: "weir-" + unique[:12], Host: host}
}

// spareIdentity is the identity to use if the state has none. It has a file of its own,
// so that losing the database does not also abandon what the broker has queued.
func spareIdentity(dir string) Identity {
	if id, found := storedIdentity(dir); found {
		return id
	}
	host, _ := os.Hostname()
	return newIdentity(host)
}

func storedIdentity(dir string) (id Identity, found bool) {
	text, err := os.ReadFile(filepath.Join(dir, identityFile))
	return id, err == nil && json.Unmarshal(text, &id) == nil && id.ClientID != ""
}

func keepSpareIdentity(dir string, id Identity) error {
	if stored, _ := storedIdentity(dir); stored == id {
		return nil
	}
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, identityFile), text, 0o600)
}
