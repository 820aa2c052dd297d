# The outside solvers and the race against them. The Makefile includes this file.

.PHONY: peers test-peers bench-peers

# Narrow the race with, for example, `make bench-peers FAMILY=cox`.
FAMILY ?= lasso options held-out large-support logistic multinomial poisson cox group mcp fused nuclear
export GAPBENCH_DATA ?= $(abspath ../shared/data)
ASK_GLMNET := from gapbench.solvers import find_solver; raise SystemExit(find_solver("glmnet").missing())

peers: $(VENV)/has-peers .peers/adelie/installed ## Install the outside solvers: celer, skglm, CVXPY, adelie and R's glmnet
	@if $(BIN)/python -c '$(ASK_GLMNET)' 2>/dev/null; then :; \
	elif command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(CURDIR)/.peers/glmnet" -c conda-forge 'r-glmnet>=5' r-jsonlite; \
	else \
		echo "glmnet is left out. Install micromamba and run 'make peers' again, or install R and in it run"; \
		echo "    install.packages(c('glmnet', 'jsonlite'))"; \
	fi

# adelie pins NumPy below 2, so it gets an environment of its own.
.peers/adelie/installed:
	$(PYTHON) -m venv .peers/adelie
	.peers/adelie/bin/python -m pip install -q adelie
	touch $@

test-peers: peers $(VENV)/has-dev ## Test the outside solvers, with the skglm models that are slow to compile
	$(BIN)/pytest tests/outside -m ""

# A peer's error is a result too, so the race goes on and the exit code reports it at the end.
bench-peers: peers ## Race auto against the outside solvers; the tables go to results/peers/tables.md
	@status=0; for family in $(FAMILY); do \
		$(BIN)/gapbench run harness/peers/$$family.toml --out results/peers/$$family || status=1; \
	done; \
	$(BIN)/python -m gapbench.harness.peers.table $(FAMILY:%=results/peers/%) > results/peers/tables.md \
		&& cat results/peers/tables.md && exit $$status
