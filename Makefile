# docs/development.md describes the targets.

VERSION := $(shell git describe --always --dirty 2>/dev/null || echo unknown)
GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := .tools/actionlint-$(ACTIONLINT_VERSION)/actionlint
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := .tools/apidiff-$(APIDIFF_VERSION)/apidiff
AXE_VERSION := 4.14.1
AXE_SHA256 := e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745
AXE := .tools/axe-core-$(AXE_VERSION)/axe.min.js
RELEASE := 81811169eccd84bc6e495f5730e41892018c6255
CLIPS ?= audio-fixtures
SYSTEM = $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
TARGETS ?= $(SYSTEM) $(if $(filter linux-amd64,$(SYSTEM)),windows-amd64 linux-arm64)
BUILD_TOOLS := go cc pkg-config portaudio
TEST_TOOLS := ffmpeg chromium pulseaudio pactl alsa-pulse

# ONNX Runtime reports to its makers unless this is set.
export ORT_DISABLE_TELEMETRY := 1
# The race detector otherwise sleeps a second before each exit, and the scripts start captions at almost every step.
export GORACE ?= atexit_sleep_ms=0

.PHONY: build setup run test test-short test-tools test-bench apidiff lint lint-go lint-python lint-shell
.PHONY: lint-workflows bench fixtures docs dist test-dist clean

build:
	@scripts/need.sh $(BUILD_TOOLS)
	CGO_ENABLED=1 go build -ldflags "-X captions/internal/cli.version=$(VERSION)" -o bin/captions$$(go env GOEXE) .

setup: build
	bin/captions setup

# A first run fetches only the small model; setup may choose a larger one.
run: build
	bin/captions live --or-demo $(ARGS)

# Where PulseAudio cannot be installed beside PipeWire, the other tests still run.
test: build
	bin/captions setup --preset balanced
	@$(MAKE) --no-print-directory test-tools || echo "Tests that need the missing tools will be skipped." >&2
	go test -race -p 1 -timeout 30m ./...
	go test -timeout 30m ./internal/pipeline -run RandomSchedules

test-short:
	@scripts/need.sh $(BUILD_TOOLS)
	go test -short ./...

test-tools:
	@scripts/need.sh $(TEST_TOOLS)
	@$(MAKE) --no-print-directory --silent $(AXE)
	@ln -sf ../$(AXE) .tools/axe.js

test-bench: .tools/dev/ready
	.tools/dev/bin/pytest -q

apidiff: $(APIDIFF)
	@scripts/need.sh $(BUILD_TOOLS) git
	scripts/apidiff.sh "$(CURDIR)/$(APIDIFF)" $(RELEASE)

lint: lint-go lint-python lint-shell lint-workflows

lint-go: $(GOLANGCI)
	@scripts/need.sh $(BUILD_TOOLS)
	@diff=$$(gofmt -d $$(go list -f '{{.Dir}}/*.go' ./...)) && [ -z "$$diff" ] || { echo "$$diff"; echo "Run gofmt -w on the files above." >&2; exit 1; }
	go vet ./...
	@# What macOS builds differently, and needs no C compiler for.
	GOOS=darwin GOARCH=arm64 go vet ./internal/keys ./internal/cputime ./ledger ./transport
	GOOS=darwin GOARCH=arm64 go vet internal/doctor/disk_unix.go
	$(GOLANGCI) run ./...

lint-python: .tools/dev/ready
	.tools/dev/bin/ruff check .
	.tools/dev/bin/ruff format --check .
	.tools/dev/bin/mypy --strict .

lint-shell:
	@scripts/need.sh shellcheck
	shellcheck scripts/*.sh .ci/run

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml

bench: setup .tools/bench/ready
ifdef TALKS
	@scripts/need.sh ffmpeg
	.tools/bench/bin/python -m bench.talks "$(TALKS)" $(ARGS)
else ifdef STREAMS
	.tools/bench/bin/python -m bench.capacity "$(STREAMS)" $(ARGS)
else
	.tools/bench/bin/python -m bench "$(CLIPS)" $(ARGS)
endif

fixtures: .tools/fixtures/ready
	.tools/fixtures/bin/python audio-fixtures/recipe.py

docs: build
	{ sed '/^<!--/q' docs/settings.md; bin/captions settings --format markdown; } > bin/settings.md
	mv bin/settings.md docs/settings.md

dist: build
	for target in $(TARGETS); do scripts/dist.sh $$target $(VERSION) || exit; done

test-dist: dist
	for target in $(TARGETS); do scripts/dist-check.sh $$target && scripts/dist-test.sh $$target || exit; done

clean:
	rm -rf bin dist .tools

$(GOLANGCI):
	@scripts/need.sh go
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ACTIONLINT):
	@scripts/need.sh go
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(APIDIFF):
	@scripts/need.sh go
	GOBIN="$(CURDIR)/$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# The checker of accessibility that the tests of pages load.
$(AXE):
	@scripts/need.sh npm shasum
	mkdir -p $(@D)
	cd $(@D) && npm pack --loglevel error axe-core@$(AXE_VERSION)
	echo "$(AXE_SHA256)  $(@D)/axe-core-$(AXE_VERSION).tgz" | shasum -a 256 -c
	tar -xzf $(@D)/axe-core-$(AXE_VERSION).tgz -C $(@D) --strip-components 1 package/axe.min.js

# One Python environment for each dependency group of pyproject.toml.
.tools/%/ready: pyproject.toml
	@scripts/need.sh venv
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet 'pip>=25.1'
	$(@D)/bin/python -m pip install --quiet --group $*
	@touch $@

-include interop/interop.mk deploy/deploy.mk
