//go:build release

package packaging

import (
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/internal/testing/rig"
)

type target struct{ name, qemu, deb, rpm string }

var (
	amd64   = target{"amd64", "", "amd64", "x86_64"}
	arm64   = target{"arm64", "qemu-aarch64 -cpu cortex-a53", "arm64", "aarch64"}
	armv7   = target{"armv7", "qemu-arm -cpu cortex-a7", "armhf", "armv7hl"}
	targets = []target{
		amd64, arm64, armv7,
		{"armv6", "qemu-arm -cpu arm1176", "armhf", ""},
		{"riscv64", "qemu-riscv64", "riscv64", "riscv64"},
		{"mipsle", "qemu-mipsel -cpu 24Kc", "mipsel", ""}, // a core with no floating-point unit
	}
	flavours = []string{"weir", "weir-full"}
)

func (a target) file(t *testing.T, flavour, extension string) string {
	t.Helper()
	return only(t, fmt.Sprintf("dist/%s_*_%s.%s", flavour, a.name, extension))
}

// unpack extracts an archive outside the source tree. It returns the directory, and a script that runs its binary.
func (a target) unpack(t *testing.T, flavour string) (dir, weir string) {
	t.Helper()
	dir = t.TempDir()
	run(t, "tar", "-xf", a.file(t, flavour, "tar.gz"), "-C", dir, "--strip-components=1")
	// A script is made by a child, because one that this process had open for writing could be "text file busy".
	weir = filepath.Join(dir, "start")
	run(t, "install", write(t, weir+".txt", fmt.Sprintf("#!/bin/sh\nexec %s '%s/weir' \"$@\"\n", a.qemu, dir), 0o644), weir)
	return dir, weir
}

func mustContain(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%.2000s", what, want, text)
		}
	}
}

func TestArchives(t *testing.T) {
	t.Parallel()
	check := exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = only(t, "dist")
	sums := output(t, check)
	for _, a := range targets {
		for _, flavour := range flavours {
			archive := filepath.Base(a.file(t, flavour, "tar.gz"))
			mustContain(t, "SHA256SUMS", sums, archive)
			dir, weir := a.unpack(t, flavour)
			mustContain(t, archive+": weir version", run(t, weir, "version"), "weir "+strings.Split(archive, "_")[1]+" ", "linux/"+a.name+",")

			binary, err := elf.Open(filepath.Join(dir, "weir"))
			if err != nil {
				t.Fatal(err)
			}
			if binary.Section(".interp") != nil || binary.Section(".dynamic") != nil {
				t.Errorf("%s is not static", archive)
			}
			binary.Close()

			info, err := buildinfo.ReadFile(filepath.Join(dir, "weir"))
			if err != nil {
				t.Fatal(err)
			}
			if kafka := strings.Contains(info.String(), "franz-go"); kafka != (flavour == "weir-full") {
				t.Errorf("%s: Kafka is linked: %v", archive, kafka)
			}
			notices := read(t, filepath.Join(dir, "NOTICES"))
			for _, module := range info.Deps {
				// The module cache spells a capital as ! and the small letter.
				if !strings.Contains(strings.ReplaceAll(notices, "!", ""), strings.ToLower(module.Path+"@"+module.Version)) {
					t.Errorf("%s: NOTICES lacks %s", archive, module.Path)
				}
			}
		}
	}
}

func TestPackages(t *testing.T) {
	t.Parallel()
	common := []string{"/usr/bin/weir\n", "/usr/lib/systemd/system/weir.service", "/usr/share/man/man1/weir.1.gz", "/usr/share/bash-completion/completions/weir",
		"/usr/share/doc/weir/NOTICES", "/usr/share/doc/weir/docs/install.md", "/usr/share/doc/weir/examples/mosquitto.conf"}
	debs := []string{amd64.file(t, "weir-full", "deb")}
	for _, a := range targets {
		debs = append(debs, a.file(t, "weir", "deb"))
		for _, flavour := range flavours {
			deb := a.file(t, flavour, "deb")
			mustContain(t, deb, run(t, "dpkg-deb", "--info", deb, "control", "conffiles"), "Architecture: "+a.deb+"\n", "/etc/weir/weir.yaml")
			mustContain(t, deb, run(t, "dpkg-deb", "--contents", deb), append(common, "-rw-r----- root/weir", "drwx------ weir/weir")...)
			if a.rpm == "" {
				continue
			}
			rpm := a.file(t, flavour, "rpm")
			listing := run(t, "rpm", "--dbpath", t.TempDir(), "-qp", "--queryformat", "%{ARCH}:\n[%{FILEMODES:perms} %{FILEUSERNAME}/%{FILEGROUPNAME} %{FILEFLAGS:fflags} %{FILENAMES}\n]", rpm)
			mustContain(t, rpm, listing, append(common, a.rpm+":", "-rw-r----- root/weir cn /etc/weir/weir.yaml", "drwx------ weir/weir")...)
		}
	}
	t.Log(run(t, "lintian", append([]string{"--allow-root", "--fail-on", "error"}, debs...)...))
}

func TestUnitIsValidAndConfined(t *testing.T) {
	t.Parallel()
	dir, weir := amd64.unpack(t, "weir")
	// verify wants the program to exist.
	unit := write(t, filepath.Join(t.TempDir(), "weir.service"), strings.ReplaceAll(read(t, filepath.Join(dir, "weir.service")), "/usr/bin/weir", weir), 0o644)
	if complaints := run(t, "systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit); strings.Contains(complaints, "weir.service") {
		t.Error(complaints)
	}
	report := strings.TrimSpace(run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit))
	t.Log(report[strings.LastIndex(report, "\n")+1:])
	run(t, weir, "check", "--config", filepath.Join(dir, "examples", "weir.yaml"))
}

// The second build has another path, another time and an empty cache.
func TestReproducible(t *testing.T) {
	t.Parallel()
	root, other := rig.Root(t), t.TempDir()
	run(t, "sh", "-c", `cd "$1" && git ls-files -z --cached --others --exclude-standard | tar --null -T - -c | tar -xm -C "$2"`, "sh", root, other)
	commit := strings.SplitN(strings.TrimSpace(run(t, "git", "log", "-1", "--format=%ct %an <%ae>")), " ", 2)
	build := exec.Command(filepath.Join(other, "packaging", "release.sh"))
	build.Env = append(os.Environ(), "GOCACHE="+t.TempDir(), "TARGETS=amd64", "FLAVOURS=slim",
		"VERSION="+strings.Split(filepath.Base(amd64.file(t, "weir", "deb")), "_")[1], "SOURCE_DATE_EPOCH="+commit[0], "MAINTAINER="+commit[1])
	output(t, build)
	again := strings.Split(strings.TrimSpace(read(t, filepath.Join(other, "dist", "SHA256SUMS"))), "\n")
	if len(again) != 3 {
		t.Fatalf("the second build made %q", again)
	}
	mustContain(t, "the first build", read(t, only(t, "dist/SHA256SUMS")), again...)
}
