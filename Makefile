.PHONY: test test-arm test-all validate lint race docs generate speed peers fuzz soak test-slurm test-clients test-network test-browser test-install dist

# Needs Go alone.
test:
	go test ./...
	cd examples && go test ./...
	cd internal/simd/gen && go test ./...

# The arm64 build, under qemu-user.
test-arm:
	scripts/test-arm.sh

# Adds the Python and JavaScript clients and the code of `make peers`, with their linters.
test-all: test test-clients

test-clients:
	clients/check.sh
	peers/check.sh
	env/gym/check.sh

# The three clients behind nginx and beside a dead host, at the default times. Needs Linux and nginx, and takes
# two minutes after test-clients, whose dependencies it uses.
test-network:
	PATH="$${WAKEGYM_VENV:-$(CURDIR)/clients/python/.venv}/bin:$$PATH:/usr/sbin" \
		go test -tags clients,network -run Network -parallel 8 -count 1 -v ./clients

# The live page, in headless Chromium.
test-browser:
	go test -tags browser -run Browser ./protocol/server ./bench

# Installs the last commit outside the checkout, by go install and from an archive.
test-install:
	scripts/check-install.sh

# The slow checks of the physics and the planners.
validate:
	go test -tags validate -timeout 30m ./cfd ./internal/advdiff ./env/flow ./env/vortex ./env/sink

GOLANGCI_LINT ?= golangci-lint
TAGS = validate,soak,slurm,clients,network,browser

lint:
	go vet -tags $(TAGS) ./...
	$(GOLANGCI_LINT) run --build-tags $(TAGS)
	cd examples && go vet ./... && $(GOLANGCI_LINT) run
	cd internal/simd/gen && go vet ./... && $(GOLANGCI_LINT) run

race:
	go test -race -short ./internal/par ./env ./env/pool ./env/evaluation ./env/sensor ./agents ./agents/planner ./protocol/... ./bench

# Rewrites the tables and examples that come from the code.
docs:
	go test ./cli -run TestTheManual -update
	go test ./protocol -run Spec -update

# Makes the kernels and the wakes again.
generate:
	go generate ./...

speed:
	go test -p 1 -run '^$$' -bench . ./...

# Installs the peers and times them beside wakegym: see docs/speed.md.
peers:
	@peers/run.sh $(WORK) $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(CORES),--cores $(CORES)) $(if $(JSON),--json $(JSON))

FUZZ_TIME ?= 5m

fuzz:
	scripts/fuzz.sh $(FUZZ_TIME)

soak:
	go test -tags soak -run Soak -timeout 20m -v ./protocol/server

# Installs Debian's Slurm, starts two nodes on loopback, and runs a suite and scripts/train.sbatch on them. Needs root.
test-slurm:
	scripts/with-slurm.sh go test -tags slurm -run Slurm -count 1 -v ./cli

dist:
	scripts/dist.sh
