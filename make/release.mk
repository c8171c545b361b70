# make release [VERSION=1.2.3] [TARGETS='arm64 armv7'] [FLAVOURS=slim] [DIST=dist] [MAINTAINER='Name <address>']
NFPM_VERSION := 2.48.0
NFPM := $(CURDIR)/.tools/nfpm-$(NFPM_VERSION)/nfpm
DEBIAN_ROOT := .tools/debian-root
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Installs the Debian package of each program that is missing, given as program:package.
define install-missing
	@missing=$$(for pair in $(1); do PATH=$$PATH:/usr/sbin command -v $${pair%:*} >/dev/null || echo $${pair#*:}; done); \
	[ -z "$$missing" ] || { { $(SUDO) apt-get update -qq || true; } && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; }
endef

.PHONY: release release-check ci-release systemd-check

$(NFPM):
	CGO_ENABLED=0 GOBIN='$(@D)' go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v$(NFPM_VERSION)

release: $(NFPM)
	NFPM='$(NFPM)' packaging/release.sh

# Checks what `make release` left in dist/.
release-check: tools $(NFPM)
	$(call install-missing,lintian:lintian qemu-arm:qemu-user systemd-analyze:systemd rpm:rpm)
	NFPM='$(NFPM)' go test -tags release -count=1 -timeout 30m -v ./packaging

ci-release: release
	$(MAKE) release-check

$(DEBIAN_ROOT):
	$(call install-missing,debootstrap:debootstrap ip:iproute2)
	mkdir -p $(@D)
	$(SUDO) rm -rf --one-file-system $@.partial
	$(SUDO) unshare --mount debootstrap --variant=minbase --include=systemd,strace,rpm bookworm $@.partial >$@.log
	$(SUDO) mv $@.partial $@

# Installs the .deb under a real systemd, in a Debian and namespaces of its own. It needs root, and amd64.
systemd-check: tools $(DEBIAN_ROOT)
	$(MAKE) release TARGETS=amd64 FLAVOURS=slim VERSION=0.0.1 DIST=.tools/upgrade/0.0.1
	$(MAKE) release TARGETS=amd64 FLAVOURS=full VERSION=0.0.2 DIST=.tools/upgrade/0.0.2
	go test -tags systemd -c -o .tools/systemd.test ./packaging
	cd packaging && $(SUDO) env PATH="$$PATH:/usr/sbin" unshare --net sh -c 'ip link set lo up && exec ../.tools/systemd.test -test.v'
