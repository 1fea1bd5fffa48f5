# One set of flags everywhere lets the build, the tests and the linters share Go's build cache.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CGO_ENABLED := 0
export DISABLE_DIAGNOSTICS := 1

COLLECTOR := _build/otelcol-agentcat
STDIO := _build/agentcat-stdio
SOURCES := go.mod go.sum $(shell find cmd connector exporter internal pkg processor receiver -name '*.go' ! -name '*_test.go' 2>/dev/null)
COMPONENTS := $(wildcard connector/*/metadata.yaml exporter/*/metadata.yaml processor/*/metadata.yaml receiver/*/metadata.yaml)

.PHONY: help build run demo test test-unit test-e2e lint generate clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: $(COLLECTOR) $(STDIO) ## Build the binaries into _build/

run: $(COLLECTOR) ## Run configs/local.yaml in front of $MCP_UPSTREAM
	$(COLLECTOR) --config configs/local.yaml

demo: $(COLLECTOR) ## Play an agent's task through the collector, all on loopback
	@go run ./examples/demo -collector $(COLLECTOR)

test: test-unit test-e2e ## Run the unit tests, then the end-to-end tests

test-unit: ## Run the unit tests with the race detector
	CGO_ENABLED=1 go test -race $$(go list ./... | grep -v /test/)

test-e2e: build ## Run the end-to-end tests against the built binaries
	go test -count=1 -timeout 20m ./test/e2e/...

lint: .tools/golangci-lint ## Run the linters, and check that generated files and go.mod are up to date
	.tools/golangci-lint run ./...
	go vet ./...
	go mod tidy -diff
	@before=$$($(tree_sum)); $(MAKE) --no-print-directory generate >/dev/null && [ "$$before" = "$$($(tree_sum))" ] || \
		{ echo "Generated files were out of date: commit what 'make generate' wrote."; exit 1; }

tree_sum = find $(dir $(COMPONENTS)) -type f | sort | xargs cksum | cksum

generate: .tools/mdatagen ## Regenerate each component's code from its metadata.yaml
	for file in $(COMPONENTS); do (cd $$(dirname $$file) && $(CURDIR)/.tools/mdatagen metadata.yaml) || exit 1; done

clean: ## Remove what was built
	rm -rf _build _dist .tools

$(COLLECTOR): builder-config.yaml $(SOURCES) .tools/builder
	@mkdir -p _build
	.tools/builder --config builder-config.yaml
	mv _build/src/otelcol-agentcat $@

$(STDIO): $(SOURCES)
	go build -ldflags "-s -w" -o $@ ./cmd/agentcat-stdio

# The tools have a module of their own, which keeps their dependencies out of go.mod.
.tools/builder: PACKAGE := go.opentelemetry.io/collector/cmd/builder
.tools/mdatagen: PACKAGE := go.opentelemetry.io/collector/cmd/mdatagen
.tools/golangci-lint: PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
.tools/%: internal/tools/go.mod
	go -C internal/tools build -o $(CURDIR)/$@ $(PACKAGE)
	@touch $@
