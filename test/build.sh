#!/bin/bash
# Runs make, with the given arguments, on a copy of the sources under .build.
# Each installation, compiler and COPT has a copy of its own, so a build is
# incremental and yet never meets another's objects.
#
# Usage: test/build.sh [MAKE-ARGUMENT...]

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

key=$({ "$PG_CONFIG" && echo "$EUID ${CC:-} ${COPT:-}"; } | cksum | cut -d' ' -f1)
build=$(output_dir "objects/pg$(pg_major)-$key")
[[ $build == "$ROOT"/* ]] || trap 'rm -rf "$build"' EXIT
cd "$build"
exec 9>.lock
flock 9

# Only objects outlive their sources.  A file is copied when its content differs,
# whatever its date, which an edit during the last build would have made wrong.
find . -type f ! -name '*.o' ! -name '.*' | while read -r file; do
	[[ -e $ROOT/$file && $file != *.so && $file != */pg_idxadvise ]] || rm "$file"
done
project_files | grep -E '^(Makefile|src/|test/tools.mk)|\.control$' | while read -r file; do
	cmp -s "$ROOT/$file" "$file" || install -D -m 644 "$ROOT/$file" "$file"
done

make -s -j"$JOBS" ${CC:+"CC=$CC"} "$@"
