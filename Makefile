SHELL := bash
.SHELLFLAGS := -e -o pipefail -c

# One set of flags everywhere lets the build, the tests and the linters share Go's build cache.
# The linker drops debug information from all that is built here, so the compiler need not make it.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false
export CGO_ENABLED := 0
export DISABLE_DIAGNOSTICS := 1

COLLECTOR := _build/otelcol-agentcat
COMMANDS := $(patsubst cmd/%,_build/%,$(wildcard cmd/*))
node_modules = test/$(1)/node_modules/.package-lock.json
# Not only Go files: the explorer embeds its pages, styles and scripts.
SOURCES := go.mod go.sum configs/configs.go configs/local.yaml $(shell find cmd connector exporter extension internal pkg processor receiver -name testdata -prune -o -type f ! -name '*_test.go' ! -name '*.md' -print)
COMPONENTS := $(wildcard connector/*/metadata.yaml exporter/*/metadata.yaml internal/delivery/metadata.yaml processor/*/metadata.yaml receiver/*/metadata.yaml)
REFERENCE := $(wildcard connector/*/*.md exporter/*/*.md extension/*/*.md processor/*/*.md receiver/*/*.md)
VERSION := $(shell sed -n 's/^  version: //p' builder-config.yaml)
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST := _dist
FORMAT := tar.gz
# Every shipped collector comes from these two. The builder generates sources in a directory, and internal/distribution
# takes the place of their function run. Our file goes in first, so that the builder finds what it imports.
generate_collector = mkdir -p $(1) && cp internal/distribution/run.go.in $(1)/run.go && \
	GOOS= GOARCH= .tools/builder --config $(2) --skip-compilation && rm $(1)/main_others.go $(1)/main_windows.go
build_collector = go -C $(1) build -ldflags "-s -w" -o "$(abspath $(2))" .
# make lint runs go vet, so the tests do not.
suite = go test -count=1 -timeout 30m -vet=off

.PHONY: help build build-kafka run demo test test-unit test-e2e test-browser test-clickhouse test-kafka test-prometheus test-soak test-install test-image test-chart test-release test-packaging apidiff interop screenshot soak bench lint check-generated generate dist release clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: $(COLLECTOR) $(COMMANDS) ## Build the binaries into _build/

build-kafka: $(COLLECTOR)-kafka ## Build the collector of deploy/kafka into _build/

run: $(COLLECTOR) ## Run the local set-up: the explorer, and a gateway in front of $MCP_UPSTREAM
	@$(COLLECTOR)

demo: $(COLLECTOR) ## Fill the explorer with two weeks of invented traffic, all on loopback
	@go run ./examples/demo -collector $(COLLECTOR)

test: test-unit test-e2e ## Run the unit tests, then the end-to-end tests

# The race detector slows code tenfold, so it skips SQLite's engine and the tests that share nothing between goroutines.
test-unit: export GOGC := 400
test-unit: ## Run the unit tests, with the race detector
	go test -vet=off $(SEQUENTIAL)
	$(race_test) -run Concurrent ./processor/agentcatredactprocessor
	$(race_test) $$(go list ./... | grep -v /test/ | grep -Fxv "$$(go list $(SEQUENTIAL))")

SEQUENTIAL := ./cmd/agentcat-redact ./cmd/agentcat-stdio/internal/... ./pkg/xmcpheader ./processor/agentcatredactprocessor/... \
	$(addprefix ./internal/,event eventfile eventlog findings hostguard jsonrpc rawjson redact/... runes sse track/inject track/options version) \
	$(addprefix ./internal/explorer/,catalogue diff query retries storage) ./.../metadata ./.../metadatatest
race_test = CGO_ENABLED=1 go test -vet=off -race -gcflags='github.com/ncruces/go-sqlite3-wasm/...=-race=false -dwarf=false' -p 3 -parallel 8

test-e2e: build ## Run the end-to-end tests against the built binaries
	$(suite) -parallel 4 ./test/e2e

test-browser: build $(call node_modules,browser) $(call node_modules,interop) ## Lint the explorer's script, and drive its pages in Chromium (needs Node 22 and chromium)
	npm --prefix test/browser run --silent lint
	$(suite) ./test/browser

test-clickhouse: $(COLLECTOR) $(call node_modules,clickhouse) ## Test the explorer's ClickHouse store on ClickHouse itself (needs Node 22 and Python)
	$(suite) ./test/clickhouse

# Its tests mostly wait for timeouts, so more of them run at once than there are cores.
test-kafka: $(COLLECTOR)-kafka ## Run deploy/kafka through broker restarts, kills and outages
	go -C test/kafka test -count=1 -timeout 30m -parallel 12 .

test-prometheus: $(COLLECTOR) ## Run the alerts, the dashboard's queries and the manual's on a real Prometheus (needs prometheus and promtool)
	$(suite) -parallel 8 ./test/prometheus

test-soak: $(COLLECTOR) ## Run a short form of the soak (needs Linux)
	$(suite) ./test/soak

test-install: dist ## Install the last commit and the archive outside the checkout
	test/install/run $(DIST)/otelcol-agentcat_$(VERSION)_$(PLATFORM).tar.gz

# The collector is built first, since the image's build has Go's caches and no network.
test-image: $(COLLECTOR) ## Build the image, and run it alone and as a pod (needs Linux, root, buildah, ip and helm)
	$(suite) ./test/image

test-chart: $(COLLECTOR) ## Check the chart and the manifest (needs helm, kubectl, etcd, kube-apiserver and kube-controller-manager)
	$(suite) ./test/chart

test-release: $(COLLECTOR) ## Check the archives of one platform for each system (needs zip and unzip; RELEASE=-all for all six)
	go test -count=1 -timeout 2h ./test/release $(RELEASE)
	for platform in darwin/arm64 windows/amd64; do GOOS=$${platform%/*} GOARCH=$${platform#*/} go vet ./cmd/... || exit 1; done

test-packaging: apidiff test-kafka test-prometheus test-install test-chart test-image test-release ## Run the suites of all that is packed or deployed (.ci/run packaging installs what they need)

apidiff: .tools/apidiff ## Check that every public package still serves programs written against a release
	test/release/apidiff

interop: build $(call node_modules,interop) ## Run the conformance suite and the npm and Python clients and servers (needs Node 22, and fastmcp in $PYTHON)
	$(suite) -parallel 3 ./test/interop

screenshot: $(COLLECTOR) ## Take the README's picture from the demo (needs chromium)
	go run ./test/browser/screenshot -collector $(COLLECTOR) -out docs/images/explorer.png

soak: $(COLLECTOR) ## Deliver a million events through 100 kills, reloads, outages and full disks (needs Linux; SOAK="-seed 2")
	go test -count=1 -timeout 3h -v ./test/soak -events 1000000 -kills 100 -reloads 20 $(SOAK)

bench: $(COLLECTOR) _build/agentcat-check $(call node_modules,interop) ## Measure speed and memory beside the baselines (needs Node 22; BENCH=-help)
	@go -C test/bench run . $(BENCH)

# The linter's cache holds absolute paths, so results from another checkout would name files that are gone.
lint: export GOLANGCI_LINT_CACHE ?= $(shell go env GOCACHE)-lint$(CURDIR)
lint: ## Run the linters, and check that go.mod is up to date (needs golangci-lint)
	for module in . deploy/kafka/kafkaexporter test/bench test/kafka; do (cd $$module && golangci-lint run ./... && go vet ./... && go mod tidy -diff) || exit 1; done

check-generated: ## Check that the generated files are up to date
	@before=$$($(tree_sum)); $(MAKE) --no-print-directory generate >/dev/null && [ "$$before" = "$$($(tree_sum))" ] || \
		{ echo "Generated files were out of date: commit what 'make generate' wrote."; exit 1; }

tree_sum = find $(dir $(COMPONENTS)) -type f | sort | xargs cksum | cksum

generate: .tools/mdatagen ## Regenerate each component's code from its metadata.yaml
	for file in $(COMPONENTS); do (cd $$(dirname $$file) && $(CURDIR)/.tools/mdatagen metadata.yaml) || exit 1; done

dist: NAME = otelcol-agentcat_$(VERSION)_$(PLATFORM)
dist: $(COLLECTOR) ## Pack the binaries, configurations and manual into _dist/ (GOOS and GOARCH choose the platform)
	rm -rf $(DIST)/$(NAME) $(DIST)/$(NAME).$(FORMAT) && mkdir -p $(DIST)/$(NAME)
	$(call build_collector,_build/src,$(DIST)/$(NAME)/otelcol-agentcat$(shell go env GOEXE))
	go build -ldflags "-s -w" -o $(DIST)/$(NAME)/ ./cmd/...
	tar -cf - configs deploy docs CHANGELOG.md LICENSE README.md $(REFERENCE) | tar -xf - -C $(DIST)/$(NAME)
	rm $(DIST)/$(NAME)/configs/*.go
	internal/tools/licenses > $(DIST)/$(NAME)/THIRD_PARTY_LICENSES
	cd $(DIST) && $(pack.$(FORMAT)) $(NAME).$(FORMAT) $(NAME) && rm -r $(NAME)
	cd $(DIST) && shopt -s nullglob && shasum -a 256 *.tar.gz *.zip > checksums.txt

# Without the variable, the tar of macOS adds a hidden file beside each one.
pack.tar.gz = COPYFILE_DISABLE=1 tar -czf
pack.zip = zip -qrX

release: $(COLLECTOR) ## Pack an archive for each of PLATFORMS into _dist/, with checksums (needs zip)
	@command -v zip >/dev/null || { echo "This needs zip on PATH."; exit 1; }
	rm -f $(DIST)/otelcol-agentcat_*.{tar.gz,zip}
	for platform in $(PLATFORMS); do \
		case $$platform in windows/*) format=zip;; *) format=tar.gz;; esac; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(MAKE) --no-print-directory dist FORMAT=$$format || exit 1; \
	done

clean: ## Remove what was built
	rm -rf _build _dist .tools test/*/node_modules

# These run on this machine, whichever platform make dist is packing.
$(COLLECTOR): builder-config.yaml $(SOURCES) .tools/builder
	$(call generate_collector,_build/src,$<)
	GOOS= GOARCH= $(call build_collector,_build/src,$@)
	@touch $@

$(COLLECTOR)-kafka: deploy/kafka/builder-config.yaml $(wildcard deploy/kafka/kafkaexporter/*) $(SOURCES) .tools/builder
	$(call generate_collector,_build/kafka,$<)
	GOOS= GOARCH= $(call build_collector,_build/kafka,$@)
	@touch $@

$(COMMANDS): _build/%: $(SOURCES)
	GOOS= GOARCH= go build -ldflags "-s -w" -o $@ ./cmd/$*

$(call node_modules,%): test/%/package-lock.json
	@node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' || { echo "This needs Node 22 or newer on PATH."; exit 1; }
	npm --prefix test/$* ci --ignore-scripts

# The tools have a module of their own, which keeps their dependencies out of go.mod.
.tools/apidiff: PACKAGE := golang.org/x/exp/cmd/apidiff
.tools/builder: PACKAGE := go.opentelemetry.io/collector/cmd/builder
.tools/mdatagen: PACKAGE := go.opentelemetry.io/collector/cmd/mdatagen
.tools/%: internal/tools/go.mod
	GOOS= GOARCH= go -C internal/tools build -o $(CURDIR)/$@ $(PACKAGE)
	@touch $@
