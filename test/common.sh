# What every script of the tooling shares.  Sourced, not run.
# shellcheck shell=bash

set -euo pipefail
shopt -s extglob nullglob inherit_errexit

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PG_CONFIG=${PG_CONFIG:-pg_config}
[[ $PG_CONFIG != */* ]] || PG_CONFIG=$(realpath -ms "$PG_CONFIG")
export JOBS=${JOBS:-$(nproc)}

# The scripts start builds of their own, which share nothing with a calling make.
unset MAKEFLAGS MFLAGS MAKELEVEL

# Ctrl-C ends the script, even when the program that it interrupted exits normally.
trap 'exit 130' INT

say() {
	printf '== %s\n' "$*" >&2
}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

pg_major() {
	"$PG_CONFIG" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

# The extension's version in three parts, as packages want it.
release_version() {
	sed -nE "s/^default_version = '(.*)'/\1/p" "$ROOT/pg_idxadvise.control" | sed -E 's/^[0-9]+\.[0-9]+$/&.0/'
}

# Lists the project's files, without what builds leave among them.  It does not
# ask git, because a release archive has no repository.
project_files() (
	cd "$ROOT"
	find Makefile ./*.control @(README.md|LICENSE|docs|src|sql|expected|test|.ci|.packaging|.clang-*|.gitignore) \
		\( -name __pycache__ -o -name tmp_check \) -prune -o -type f \
		! -name '*.o' ! -name '*.so' ! -name '*.gc??' ! -name .built-for ! -name pg_idxadvise \
		-print | sed 's|^\./||' | LC_ALL=C sort
)

# Prints the compiler flag that lists the files of unit tests for test/unit/main.c.
unit_test_files_flag() {
	echo "-DTEST_FILES=$(grep -l '^START_TEST' "$ROOT"/test/unit/*.c |
		sed -E 's|.*/(.*)\.c|TEST_FILE(\1)|' | paste -sd' ')"
}

in_sandbox() {
	[[ $ROOT == "${SANDBOX:-}/project" ]]
}

copy_project() {
	mkdir -p "$1"
	project_files | tar -C "$ROOT" -cf - -T - | tar -C "$1" -xf - --no-same-owner
}

# Prints the path of a directory under .build, which it creates.  Where the checkout
# cannot be written to, the directory is a new temporary one.
output_dir() {
	if mkdir -p "$ROOT/.build/$1" 2>/dev/null && [[ -w $ROOT/.build/$1 ]]; then
		echo "$ROOT/.build/$1"
	else
		mktemp -d -t pg_idxadvise-output.XXXXXX
	fi
}

# The same, for what one run leaves: the directory starts empty.
results_dir() {
	local dir
	dir=$(output_dir "results/$1")
	find "$dir" -mindepth 1 -delete
	echo "$dir"
}
