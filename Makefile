GO ?= go
BIN := bin/coordinate-agents
GOLANGCI_LINT := .cache/bin/golangci-lint-v2.15.0

.PHONY: build demo test test-agents soak bench lint generate check-generated clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o $(BIN) ./cmd/coordinate-agents

demo: build
	@$(BIN) demo

# RACE=1 adds the race detector, which needs a C compiler.
test:
	$(GO) test $(if $(RACE),-race) -timeout 60m ./...

# Installs pinned agent CLIs from npm, and drives them against a scripted model.
test-agents:
	$(GO) test -tags agents -count=1 -timeout 30m -v ./cmd/agenttest/...

# The simulation's 100,000 seeds, and 1,000 random kills of real processes.
soak:
	$(GO) test -count=1 -timeout 2h -v -run TestSimulation ./commands/decide -seeds 100000
	$(GO) test -count=1 -timeout 2h -v -run TestRandomKills ./cmd/faults -kills 1000

bench: build
	$(GO) run ./cmd/bench -binary $(BIN)

lint: $(GOLANGCI_LINT)
	$(GO) build ./...
	GOOS=darwin $(GO) build ./...
	$(GOLANGCI_LINT) run --build-tags agents ./...

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/.cache/bin $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	mv .cache/bin/golangci-lint $@

generate:
	$(GO) run ./cmd/schemagen schemas

check-generated:
	$(GO) run ./cmd/schemagen -check schemas
	$(GO) mod tidy -diff

clean:
	rm -rf bin .cache
