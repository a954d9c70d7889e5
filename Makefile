# Every target first sets up what it needs; see docs/development.md.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
UV := .tools/uv/bin/uv
export PATH := $(BIN):$(CURDIR)/.tools/node/bin:$(PATH)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
# The builds that recipes start choose their own number of jobs, and cannot reach make's job server.
unexport MAKEFLAGS

NATIVE := $(shell find native -type f) CMakeLists.txt pyproject.toml
C_SOURCES = $(shell find native tests benchmarks examples src -regex '.*\.\(c\|h\|cpp\|hpp\)' 2>/dev/null)

.PHONY: demo test lint format bench fuzz fuzz-briefly check-packages setup system-packages compiled viewer lock clean

demo: setup
	traceglass demo $(ARGS)

test: system-packages compiled viewer/node_modules/.installed
	cd viewer && npm test
	pytest -n 3 --dist loadfile $(ARGS)

lint: .venv/.synced viewer/node_modules/.installed
	ruff check .
	ruff format --check .
	mypy
	PYTHONPATH=src lint-imports
	clang-format --dry-run -Werror $(C_SOURCES)
	cd viewer && npm run lint
	scripts/check-bundle

format: setup
	ruff check --fix-only .
	ruff format .
	clang-format -i $(C_SOURCES)

bench: system-packages compiled
	scripts/system-packages benchmarks/apt-packages.txt
	python benchmarks/run.py $(ARGS)

fuzz: system-packages setup
	scripts/fuzz $(ARGS)

fuzz-briefly: system-packages setup
	scripts/fuzz --quick --jobs 1

check-packages: $(UV)
	scripts/check-packages $(ARGS)

setup: .venv/.built

# Before the build, which includes the GStreamer tracer only if it finds the headers.
system-packages:
	scripts/system-packages

# As in an installed package, or each command that a test starts might compile our sources anew.
compiled: setup
	python -m compileall -q src

viewer: viewer/node_modules/.installed
	cd viewer && npm run build

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.10 --generate-hashes --no-header \
	  --extra fleet --group build --group test --group lint --group bench pyproject.toml -o requirements.lock

clean:
	rm -rf .venv .tools build viewer/node_modules

$(UV):
	scripts/get-uv "$(PYTHON)"

.venv/.synced: requirements.lock | $(UV)
	test -x .venv/bin/python || $(UV) venv --quiet --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" .venv
	$(UV) pip sync --quiet --compile-bytecode --python .venv requirements.lock
	touch $@

# With ccache, sources are compiled one by one, so that an edit costs little.
.venv/.built: .venv/.synced $(NATIVE)
	$(UV) pip install --python .venv --no-deps --no-build-isolation --reinstall --editable . \
	  -Cbuild-dir=build/dev -Ccmake.define.TRACEGLASS_WERROR=$(if $(CI),ON,OFF) -Cinstall.strip=false \
	  -Ccmake.define.TRACEGLASS_UNITY=$(if $(CMAKE_CXX_COMPILER_LAUNCHER),OFF,ON)
	touch $@

viewer/node_modules/.installed: viewer/package-lock.json | $(UV)
	scripts/get-node
	cd viewer && npm ci
	touch $@
