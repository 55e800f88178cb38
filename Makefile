VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
export TRIMTAB_TOOLS ?= $(CURDIR)/.tools
# The linter caches findings by content but with absolute paths, so checkouts that share a cache get each other's.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache
# Property tests draw from this seed, so that a failure can be repeated.
export RAPID_SEED ?= 1

# SOPS brings in Google's storage client, and this tag leaves out its service mesh: 16 MB that never run.
export GOFLAGS += -tags=disable_grpc_modules

FAULTS ?= 1000
SEED ?= 1
SEEDS ?= 3
FUZZTIME ?= 2m
BENCH ?= .
PREFIX ?= $(HOME)/.local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

.PHONY: build install dist demo test-short test bench lint soak image-test release-test fuzz clean

build: ## bin/trimtab and bin/trimtab-sandbox
	$(BUILD) -o bin/ ./cmd/...

install: build ## both, into PREFIX/bin
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/trimtab bin/trimtab-sandbox "$(DESTDIR)$(PREFIX)/bin"

dist: ## an archive for each of PLATFORMS, and their checksums
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name="trimtab_$(VERSION)_$${platform%/*}_$${platform#*/}"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o "dist/$$name/" ./cmd/trimtab; \
		cp -R LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs examples "dist/$$name"; \
		tar -C dist --owner=0 --group=0 -czf "dist/$$name.tar.gz" "$$name"; \
		rm -r "dist/$$name"; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz >checksums.txt

demo: build ## ONCE=1 exits at the end
	ONCE=$(ONCE) scripts/demo.sh

test-short: ## the tests that need no cluster and no other program
	go test -short -vet=off -run '^(Test|Fuzz)' $$(go list ./... | grep -vE '/internal/test/(e2e|bench)$$')

test: ## RACE=1 adds the race detector
	go test $(if $(RACE),-race) -vet=off -count=1 -timeout=35m ./...

bench: build ## BENCH=Claim picks some
	CGO_ENABLED=0 go test -trimpath ./internal/test/bench -run '^$$' -bench '$(BENCH)' -benchtime=1x -timeout=0 -v -args $(ARGS)

lint:
	"$$(go run ./cmd/trimtab-sandbox tool golangci-lint)" run
	go vet ./...

soak: ## the fault test at length: FAULTS for each of SEEDS seeds from SEED, side by side
	go test -count=1 -timeout=0 -v ./internal/test/e2e -run '^TestRandomCommitsUnderFaults$$' -args -faults=$(FAULTS) -seed=$(SEED) -seeds=$(SEEDS)

image-test: ## build the image with buildah, as root, and run it against the sandbox
	go test -count=1 -timeout=30m -tags=image,disable_grpc_modules ./internal/test/e2e -run '^TestTheImage$$'

release-test: ## make dist and make install in a fresh clone, and use what they make
	go test -count=1 -timeout=0 -tags=release,disable_grpc_modules ./internal/test/e2e -run '^TestARelease$$'

fuzz: ## every fuzz target, for FUZZTIME each
	git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r dir name; do \
		go test "./$$dir" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
	done

clean:
	rm -rf bin dist .tools
