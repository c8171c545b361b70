# make bench [BENCH='-runs 5 quiet drain'] [TELEGRAF=path] [EKUIPER=path]; BENCH=-help lists the scenarios.
BENCH ?=
TELEGRAF ?=
EKUIPER ?=

# Debian 12's mosquitto 2.0.11 ignores its in-flight limit, so no figure from it would hold.
BENCH_BROKER := .tools/mosquitto-2.0.20/sbin/mosquitto

$(BENCH_BROKER):
	@command -v micromamba >/dev/null || { echo 'Install micromamba, or set WEIR_MOSQUITTO to a mosquitto of 2.0.13 or later.' >&2; exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/.tools/mosquitto-2.0.20' --override-channels --channel conda-forge mosquitto=2.0.20

.PHONY: bench
bench: build $(if $(WEIR_MOSQUITTO),,$(BENCH_BROKER))
	go build -o bin/bench ./internal/testing/bench
	WEIR_MOSQUITTO='$(or $(WEIR_MOSQUITTO),$(CURDIR)/$(BENCH_BROKER))' bin/bench -telegraf '$(TELEGRAF)' -ekuiper '$(EKUIPER)' $(BENCH)

# The compiler optimises cmd/weir by this profile. An outdated one costs only speed.
.PHONY: profile
profile:
	go test -pgo=off -trimpath -o bin/weir.test ./cmd/weir -run '^$$' -bench 'Replay/(verbose|fleet)' -benchtime 10s -cpu 1 -cpuprofile cmd/weir/default.pgo
