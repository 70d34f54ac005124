# The targets that test, check and package the project.  Each is one script,
# and none installs into the PostgreSQL that PG_CONFIG names.

TOOLS = test lint format
.PHONY: $(TOOLS)

export PG_CONFIG

test:
	@test/run.sh $(ONLY)

lint:
	@test/lint.sh $(ONLY)

format:
	@test/lint.sh reformat
