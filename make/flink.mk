# FLINK_HOME is a directory whose lib/ holds Flink's jars. By default it is conda-forge's build, which micromamba installs.
# FLINK_ONLY is a regular expression that picks jobs by name, as in `make flink-check FLINK_ONLY=session`.
FLINK_VERSION := 2.2.0
FLINK_PREFIX := .tools/flink-$(FLINK_VERSION)
FLINK_HOME ?= $(FLINK_PREFIX)/pyflink

.PHONY: flink-check

$(FLINK_PREFIX)/pyflink/lib:
	micromamba create -y -p '$(CURDIR)/$(FLINK_PREFIX)' -c conda-forge --no-deps apache-flink-libraries=$(FLINK_VERSION)

flink-check: | $(FLINK_HOME)/lib
	CI=true FLINK_HOME='$(abspath $(FLINK_HOME))' go test -tags flink -count=1 -timeout 30m -v $(TESTFLAGS) ./internal/testing/flinkcheck
