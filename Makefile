FUZZTIME ?= 5m

.PHONY: build test lint generate test-race test-portable test-live fuzz bench bench-live pgo dist clean

build:
	CGO_ENABLED=0 go build -o bin/madcap ./cmd/madcap

test:
	CGO_ENABLED=0 go test -timeout 20m ./...

lint:
	go vet -tags lab ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	golangci-lint run --build-tags lab ./...
	shellcheck -x .ci/run $$(git ls-files '*.sh')

generate:
	go generate ./...
	go test ./cmd/cli -run TestManual -update

test-race:
	go test -race -short -timeout 30m ./...

# Under qemu-user a test cannot start its own binary again, so those packages run only as 386.
test-portable:
	GOARCH=386 go test -short -timeout 20m ./...
	GOARCH=s390x go test -short -timeout 30m -exec qemu-s390x $$(go list ./... | grep -v -e /cmd/ -e /internal/dev/bench$$)

test-live:
	go test -tags lab -count 1 -timeout 20m -v ./internal/dev/lab

fuzz:
	@grep -r '^func Fuzz' --include '*_test.go' . | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r package target; do \
		echo "$$package $$target"; \
		go test "$$package" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; \
	done

bench:
	go test ./flows -run '^$$' -bench Ports
	go run ./internal/dev/bench

bench-live:
	go test -tags lab -run '^$$' -bench . -benchtime 1x -timeout 40m ./internal/dev/lab

# go build uses default.pgo by itself. -trimpath keeps this checkout's path out of it.
pgo:
	CGO_ENABLED=0 go test ./cmd/cli -trimpath -pgo off -run '^$$' -bench Loads -benchtime 10s -o build/pgo.test -cpuprofile cmd/madcap/default.pgo

dist:
	packaging/dist.sh

clean:
	rm -rf bin build dist
