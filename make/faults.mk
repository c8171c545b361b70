# FAULTS picks tests or rows by name, as in `make faults FAULTS=Faults/kill` or `FAULTS=Upstreams/Redis`.
FAULTS ?= .

.PHONY: faults
faults: tools
	go test -tags faults -count=1 -timeout 30m -parallel 4 -v -run '$(FAULTS)' ./internal/testing/faults
	go test -count=1 -timeout 30m -v -run ThreeDays ./snapshots -full
