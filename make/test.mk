# TESTFLAGS is passed to go test, as in `make test TESTFLAGS=-race`.
TESTFLAGS ?=
GOLANGCI_VERSION := 2.12.2

.PHONY: tools test lint

tools:
	@sh make/tools.sh

# These run again as weir is built, since what the profile inlines can move a variable to the heap.
ALLOCATION_TESTS := ./pipeline ./payload ./alarms ./results

test: tools
	go test -tags full -count=1 -timeout 30m $(TESTFLAGS) ./...
	go test -pgo=cmd/weir/default.pgo -count=1 -run Allocat $(ALLOCATION_TESTS)
ifeq ($(WEIR_SHARED),)
	@echo
	@echo '*** NOT EVERY TEST RAN. Those on the public UMTS recording, which is not in this repository, were SKIPPED.'
	@echo '*** To run them, set WEIR_SHARED to a directory that holds data/ooo-umts.csv.'
endif

# Every tag that a build constraint names, except those that the toolchain sets.
LINT_TAGS = $(shell grep -rh --include='*.go' --exclude-dir='.?*' '^//go:build' . | cut -d' ' -f2- | grep -oE '[a-z0-9_.]+' | sort -u | \
	grep -vxE "ignore|race|cgo|unix|go1\..*|$$(go tool dist list | tr '/\n' '||')" | paste -sd, -)
GOLANGCI = $(if $(findstring version $(GOLANGCI_VERSION) ,$(shell golangci-lint version 2>/dev/null)),golangci-lint,$(GOLANGCI_PINNED))
GOLANGCI_PINNED := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

$(GOLANGCI_PINNED):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)

# With the tags and without, since each hides files from the other.
# The linter's cache holds absolute paths, so each checkout needs its own.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint:
	$(if $(filter $(GOLANGCI_PINNED),$(GOLANGCI)),$(MAKE) $(GOLANGCI_PINNED))
	go vet ./...
	go vet -tags '$(LINT_TAGS)' ./...
	$(GOLANGCI) run --allow-parallel-runners ./...
	$(GOLANGCI) run --allow-parallel-runners --build-tags '$(LINT_TAGS)' ./...
