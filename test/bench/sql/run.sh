#!/bin/bash
# Runs a script of this directory on a new cluster, and prints its results as Markdown tables.
#
# Usage: test/bench/sql/run.sh NAME

# shellcheck source=test/common.sh
. "$(dirname "$0")/../../common.sh"

test/cluster.sh -c autovacuum=off -c jit=off \
	psql -Xq -v ON_ERROR_STOP=1 -P footer=off -f "test/bench/sql/$1.sql" |
	sed -E '/^[-+]+$/ y/+/|/; s/.+/|&|/'
