package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

// Root returns the top directory of the source tree.
func Root(t T) string {
	t.Helper()
	root, err := moduleRoot()
	must(t, err)
	return root
}

// Tool returns the path of an installed program, or of the copy that `make tools` unpacked.
func Tool(t T, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(filepath.Join(Root(t), ".tools", "bin", name))
	if err != nil {
		t.Fatalf("%s is not installed; run `make tools`", name)
	}
	return path
}

// Weir returns the path of the agent, built from this tree with the given build tags.
// $WEIR_BINARY names another build, such as a release's.
func Weir(t T, tags ...string) string {
	t.Helper()
	if path := os.Getenv("WEIR_BINARY"); path != "" {
		return path
	}
	return Build(t, "cmd/weir", tags...)
}

var builds sync.Map // output path to func() error

// Build compiles the main package in dir, once for each test process, and returns the binary's path.
func Build(t T, dir string, tags ...string) string {
	t.Helper()
	root, tagList := Root(t), strings.Join(tags, ",")
	path := filepath.Join(root, ".tools", "built", tagList, filepath.Base(dir))
	once, _ := builds.LoadOrStore(path, sync.OnceValue(func() error { return build(root, dir, tagList, path) }))
	must(t, once.(func() error)())
	return path
}

// build leaves an identical binary alone, because another test process may be running it.
func build(root, dir, tags, path string) error {
	aside := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(aside)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags", tags, "-o", aside, "./"+dir)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", dir, err, out)
	}
	fresh, err := os.ReadFile(aside)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, fresh) {
		return nil
	}
	return os.Rename(aside, path)
}
