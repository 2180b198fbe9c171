GO ?= go
BIN := bin/coordinate-agents
GOLANGCI_LINT := .cache/bin/golangci-lint-v2.15.0
UI := cmd/internal/web/ui
GENERATED := -tools docs/mcp-tools.md -types $(UI)/src/api.gen.ts schemas
JS_PINS := eslint@9.39.5 @eslint/js@9.39.5 typescript@5.9.3 @types/node@20.19.43
JS_TOOLS := .cache/js-$(firstword $(shell echo $(JS_PINS) | cksum))

.PHONY: build demo test test-agents test-web web soak bench lint lint-js generate check-generated clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o $(BIN) ./cmd/coordinate-agents

demo: build
	@$(BIN) demo

# RACE=1 adds the race detector, which needs a C compiler.
test:
	$(GO) test $(if $(RACE),-race) -timeout 60m ./...

# Installs pinned agent CLIs from npm, and drives them against a scripted model.
test-agents:
	$(GO) test -tags agents -count=1 -parallel 3 -timeout 30m -v ./cmd/agenttest/...

# Drives real Chromium, which must be on PATH or named by CHROMIUM.
test-web:
	$(GO) test -tags agents,web -count=1 -parallel 2 -timeout 20m -v -run Web ./cmd/webtest/... ./cmd/agenttest/...

# Rebuilds the pages' committed assets.
web: $(UI)/node_modules
	cd $(UI) && npm run --silent build

$(UI)/node_modules: $(UI)/package-lock.json
	cd $(UI) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# The simulation's 100,000 seeds, and 1,000 random kills of real processes.
soak:
	$(GO) test -count=1 -timeout 2h -v -run TestSimulation ./commands/decide -seeds 100000
	$(GO) test -count=1 -timeout 2h -v -run TestRandomKills ./cmd/faults -kills 1000

# ONLY=NAME takes one measure, and ONLY=web those of the pages.
bench: build
	$(GO) run ./cmd/bench -binary $(BIN) $(if $(ONLY),-only $(ONLY))

lint: $(GOLANGCI_LINT) lint-js
	$(GO) build ./...
	GOOS=darwin $(GO) build ./...
	$(GOLANGCI_LINT) run --build-tags agents,web ./...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.cache/bin $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv .cache/bin/golangci-lint $@

lint-js: $(JS_TOOLS) $(UI)/node_modules
	cd $(UI) && npm run --silent lint
	$(JS_TOOLS)/node_modules/.bin/eslint --config .ci/eslint.config.mjs --max-warnings 0 .
	$(JS_TOOLS)/node_modules/.bin/tsc --project .ci/tsconfig.json --typeRoots $(JS_TOOLS)/node_modules/@types

# The folder is named after the pins, and appears only once it is complete.
$(JS_TOOLS):
	mkdir -p $@.partial
	npm install --prefix $@.partial --ignore-scripts --no-save --no-package-lock --no-audit --no-fund $(JS_PINS)
	mv $@.partial $@

generate:
	$(GO) run ./cmd/schemagen $(GENERATED)

check-generated: $(UI)/node_modules
	cd $(UI) && npm run --silent build -- --check
	$(GO) run ./cmd/schemagen -check $(GENERATED)
	$(GO) mod tidy -diff

clean:
	rm -rf bin .cache $(UI)/node_modules
