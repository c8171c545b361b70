# BROKERS picks rows by name, as in `make brokers BROKERS=Brokers/aedes` or `BROKERS=Brokers/./cut`.
# It needs micromamba, npm, and Debian's apt-get and dpkg-deb, and installs only under .tools.
BROKERS ?= .
BROKERS_DIR := .tools/brokers

.PHONY: brokers

$(BROKERS_DIR)/mosquitto:
	micromamba create -y -p '$(abspath $@)' -c conda-forge --override-channels mosquitto=2.0.20

$(BROKERS_DIR)/rabbitmq:
	micromamba create -y -p '$(abspath $@)' -c conda-forge --override-channels rabbitmq-server=4.2.5

$(BROKERS_DIR)/aedes:
	npm install --prefix $@ aedes@1.2.0

$(BROKERS_DIR)/nats:
	mkdir -p $@.partial
	cd $@.partial && apt-get download nats-server && dpkg-deb --extract nats-server_*.deb .
	mv $@.partial $@

brokers: | $(addprefix $(BROKERS_DIR)/,mosquitto rabbitmq aedes nats)
	go test -tags brokers -count=1 -timeout 60m -v -run '$(BROKERS)' ./internal/testing/brokers
