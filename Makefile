FUZZTIME ?= 5m

# All targets compile alike, so that they share one build cache. The CPU profile would have every
# package compiled a second time, so only the program that users get is built with it.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath -pgo=off

# Tests that take seconds each. A new one joins them by its name, TestLong...
LONG = ^Test(Long[A-Z].*|MemoryStaysFlat|OneLIDChangingWithoutEnd|ExpansionTakesFlatMemory)$$

# For the same tests on other platforms. Chromium's bindings take longer to compile than all of madcap.
AGAIN = -short -vet=off -tags nobrowser -timeout 30m

.PHONY: build test test-long lint generate test-race test-portable test-live fuzz bench bench-live pgo dist clean

build:
	go build -pgo=auto -o bin/madcap ./cmd/madcap

test:
	go test -timeout 20m -skip '$(LONG)' ./...

test-long:
	go test -timeout 20m -run '$(LONG)' ./...

lint:
	golangci-lint run --build-tags lab ./...
	GOOS=darwin go vet -tags nobrowser ./...
	GOOS=windows go vet -tags nobrowser ./...
	shellcheck -x .ci/run $$(git ls-files '*.sh')

generate:
	go generate ./...
	go test ./cmd/cli -run TestManual -update

# By default each process that a test starts would sleep for a second as it exits.
test-race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race $(AGAIN) ./...

# Under qemu-user a test cannot start its own binary again, so those packages run only as 386.
test-portable:
	GOARCH=386 go test $(AGAIN) ./...
	GOARCH=s390x go test $(AGAIN) -exec qemu-s390x $$(go list ./... | grep -v -e /cmd/ -e /internal/dev/bench$$)

test-live:
	go test -tags lab -count 1 -timeout 40m -v ./internal/dev/lab

# go test -fuzz would instrument the libraries too, and spend most of its time on their coverage.
fuzz:
	@grep -r '^func Fuzz' --include '*_test.go' . | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r package target; do \
		echo "$$package $$target"; \
		cache=$$(go env GOCACHE)/fuzz/madcap/$$package; \
		go test -c -gcflags ./...=-d=libfuzzer -o "$$cache/fuzz.test" "$$package" || exit; \
		(cd "$$package" && "$$cache/fuzz.test" -test.run '^$$' -test.fuzz "^$$target\$$" -test.fuzzcachedir "$$cache" \
			-test.fuzztime $(FUZZTIME) -test.fuzzminimizetime 10x) || exit; \
	done

# For example: make bench BENCH='--against 5cb066a --tshark-runs 0 --rows sweep,storm --runs 11'
bench:
	$(if $(BENCH),,go test ./flows -run '^$$' -bench Ports)
	go run ./internal/dev/bench $(BENCH)

bench-live:
	go test -tags lab -run '^$$' -bench . -benchtime 1x -timeout 40m ./internal/dev/lab

# go build uses default.pgo by itself.
pgo:
	go test ./cmd/cli -run '^$$' -bench Loads -benchtime 10s -o build/pgo.test -cpuprofile cmd/madcap/default.pgo

dist:
	packaging/dist.sh

clean:
	rm -rf bin build dist
