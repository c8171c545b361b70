# FAULTS picks rows by name, as in `make faults FAULTS=kill`.
FAULTS ?= .

.PHONY: faults
faults: tools
	go test -tags faults -count=1 -timeout 30m -parallel 4 -v -run 'TestFaults/$(FAULTS)|TestReady' ./internal/faults
