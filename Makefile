GO ?= go
BIN := bin/coordinate-agents
GOLANGCI_LINT := .cache/bin/golangci-lint-v2.15.0
ACTIONLINT := .cache/bin/actionlint-v1.7.12
# A Git that can define hooks in its configuration. Name your own, or micromamba installs this one.
NEW_GIT ?= .cache/git-2.56/bin/git
UI := cmd/internal/web/ui
JS_PINS := eslint@9.39.5 @eslint/js@9.39.5 typescript@5.9.3 @types/node@20.19.43
JS_TOOLS := .cache/js-$(firstword $(shell echo $(JS_PINS) | cksum))

PREFIX ?= $(HOME)/.local
# A shell leaves the ~ of PREFIX=~/opt alone, unless it is bash.
prefix = $(patsubst %/,%,$(patsubst ~/%,$(HOME)/%,$(PREFIX)/))
INSTALLED = $(DESTDIR)$(prefix)/bin/coordinate-agents
# For each shell, the suffix of its script and where under share/ it looks for it.
COMPLETIONS := bash:bash-completion/completions/coordinate-agents zsh:zsh/site-functions/_coordinate-agents fish:fish/vendor_completions.d/coordinate-agents.fish

.PHONY: build install uninstall dist demo test test-install test-agents test-web web soak bench cross lint lint-js generate check-generated clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o $(BIN) ./cmd/coordinate-agents

# A rename leaves running processes their old binary. The same build is not
# installed again, since its later time would have it replace every daemon.
install: build
	@mkdir -p "$(DESTDIR)$(prefix)/bin" && test -w "$(DESTDIR)$(prefix)/bin" || \
		{ echo "Cannot write to $(DESTDIR)$(prefix)/bin. Choose another folder: make install PREFIX=DIR" >&2; exit 1; }
	@cmp -s $(BIN) "$(INSTALLED)" || { install -m 755 $(BIN) "$(INSTALLED).new" && mv -f "$(INSTALLED).new" "$(INSTALLED)"; }
	@set -e; for entry in $(COMPLETIONS); do \
		to="$(DESTDIR)$(prefix)/share/$${entry#*:}"; mkdir -p "$${to%/*}"; \
		install -m 644 cmd/internal/cli/completions/coordinate-agents.$${entry%%:*} "$$to"; \
	done
	@echo "Installed $(INSTALLED)"
ifeq ($(DESTDIR),)
	@found=$$(command -v coordinate-agents); test "$$found" -ef "$(INSTALLED)" || case ":$$PATH:" in \
		*":$(prefix)/bin:"*) echo "Another one comes first on your PATH: $$found" ;; \
		*) echo "$(prefix)/bin is not on your PATH. Add this to your shell's profile:"; echo '  export PATH="$(prefix)/bin:$$PATH"' ;; \
	esac
endif

uninstall:
	@rm -f "$(INSTALLED)"
	@set -e; for entry in $(COMPLETIONS); do rm -f "$(DESTDIR)$(prefix)/share/$${entry#*:}"; done
	@echo "Removed $(INSTALLED)"

# TARGETS="linux/amd64 darwin/arm64" builds only those.
dist:
	$(GO) run ./cmd/dist $(TARGETS)

demo: build
	@$(BIN) demo

# RACE=1 adds the race detector, which needs a C compiler.
test:
	$(GO) test $(if $(RACE),-race) -timeout 60m ./...

# Installs from a clone and from an archive, upgrades while an agent runs, and checks projects with their real tools.
test-install: $(NEW_GIT)
	NEW_GIT=$(abspath $(NEW_GIT)) $(GO) test -tags install -count=1 -timeout 30m -v ./cmd/installtest

$(NEW_GIT):
	micromamba create --yes --quiet --prefix $(CURDIR)/.cache/git-2.56 --channel conda-forge git=2.56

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
	$(GO) test -count=1 -timeout 2h -v ./commands/simulation -seeds 100000
	$(GO) test -count=1 -timeout 2h -v -run TestRandomKills ./cmd/faults -kills 1000

# ONLY=NAME takes one measure, and ONLY=web those of the pages.
bench: build
	$(GO) run ./cmd/bench -binary $(BIN) $(if $(ONLY),-only $(ONLY))

# Builds and vets every target, with its tests.
cross:
	@set -e; for os in linux darwin windows; do for arch in amd64 arm64; do \
		echo $$os/$$arch; export CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch; \
		$(GO) build -trimpath ./...; $(GO) vet -trimpath -tags agents,web,install ./...; \
	done; done

lint: $(GOLANGCI_LINT) $(ACTIONLINT) lint-js
	$(GO) build ./...
	$(GOLANGCI_LINT) run --build-tags agents,web,install ./...
	GOOS=windows $(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) .github/workflows/*.yml

$(ACTIONLINT):
	GOBIN=$(CURDIR)/.cache/bin $(GO) install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
	mv .cache/bin/actionlint $@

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
	$(GO) run ./cmd/schemagen

check-generated: $(UI)/node_modules
	cd $(UI) && npm run --silent build -- --check
	$(GO) run ./cmd/schemagen -check
	$(GO) mod tidy -diff

clean:
	rm -rf bin dist .cache $(UI)/node_modules
