# Each file in make/ holds the targets of one job.
.DEFAULT_GOAL := build

.PHONY: build
build:
	CGO_ENABLED=0 go build -trimpath -o bin/weir ./cmd/weir

include make/*.mk
