#!/bin/bash
# "make dist": packs the sources as a PGXN archive, and prints its path.

# shellcheck source=test/common.sh
. "$(dirname "$0")/../test/common.sh"

"$ROOT/test/packages.sh" zip

version=$(release_version)
name=pg_idxadvise-$version
archive=$(output_dir dist)/$name.zip
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

cd "$stage"
copy_project "$name"
sed "s/@VERSION@/$version/" "$ROOT/.packaging/META.json.in" >"$name/META.json"
chmod -R u=rwX,go=rX "$name"

rm -f "$archive"
find "$name" | LC_ALL=C sort | zip -q -X -@ "$archive"
echo "$archive"
