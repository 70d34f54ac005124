# The targets that test, check and package the project.  Each is one script,
# and none installs into the PostgreSQL that PG_CONFIG names.

TOOLS = demo test test-all test-citus test-timescaledb lint format coverage quality bench fuzz picture dist deb
.PHONY: $(TOOLS)

export PG_CONFIG

demo:
	@test/demo/run

test:
	@test/run.sh $(ONLY)

test-all:
	@test/run-all.sh $(ONLY)

test-citus:
	@test/run.sh t-ext/citus.pl

test-timescaledb:
	@test/run.sh t-ext/timescaledb.pl

lint:
	@test/lint.sh $(ONLY)

format:
	@test/lint.sh reformat

coverage:
	@test/coverage.sh $(ONLY)

quality:
	@test/quality/run $(ONLY)

bench:
	@test/bench.sh $(ONLY)

fuzz:
	@test/fuzz/run $(ONLY)

picture:
	@test/picture/run

dist:
	@.packaging/dist.sh

deb:
	@.packaging/deb.sh
