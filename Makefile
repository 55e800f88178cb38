VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
export TRIMTAB_TOOLS ?= $(CURDIR)/.tools
# Property tests draw from this seed, so that a failure can be repeated.
export RAPID_SEED ?= 1

# SOPS brings in Google's storage client, and this tag leaves out its service mesh: 16 MB that never run.
export GOFLAGS += -tags=disable_grpc_modules

FAULTS ?= 1000
SEED ?= 1
FUZZTIME ?= 2m

BENCH ?= .

.PHONY: build demo test bench lint soak image-test fuzz clean

build: ## bin/trimtab and bin/trimtab-sandbox
	go build -ldflags "-X main.version=$(VERSION)" -o bin/ ./cmd/...

demo: build ## ONCE=1 exits at the end
	ONCE=$(ONCE) scripts/demo.sh

test: ## RACE=1 adds the race detector
	go test $(if $(RACE),-race) -vet=off -count=1 -timeout=30m ./...

bench: build ## BENCH=Claim picks some
	go test ./internal/bench -run '^$$' -bench '$(BENCH)' -benchtime=1x -timeout=0 -v -args $(ARGS)

lint:
	"$$(go run ./cmd/trimtab-sandbox tool golangci-lint)" run
	go vet ./...

soak: ## the fault test at length
	go test -count=1 -timeout=0 -v ./internal/e2e -run '^TestRandomCommitsUnderFaults$$' -args -faults=$(FAULTS) -seed=$(SEED)

image-test: ## build the image with buildah, as root, and run it against the sandbox
	go test -count=1 -timeout=30m -tags=image,disable_grpc_modules ./internal/e2e -run '^TestTheImage$$'

fuzz: ## every fuzz target, for FUZZTIME each
	git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r dir name; do \
		go test "./$$dir" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
	done

clean:
	rm -rf bin .tools
