#!/bin/bash
# "make lint ONLY=layers": checks the structure that no compiler does.  It prints
# each fault, and fails if there is one.

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"
cd "$ROOT"
export LC_ALL=C

mapfile -t sources < <(project_files | grep -E '^src/.*\.[ch]$')

# Under src/, lowest first.  A file may use its own layer and those before it.
LAYERS=(base sqltext evidence search config/settings guard families describe store profile observe outcomes
	hypothetical ingest advise shards remedies rollout drops prove config/watch report api cli)

# Prints "USER USED" for each of our headers that a file includes.
includes() {
	local file header
	grep -HoP '^#include "\K[^"]+' "${sources[@]}" | while IFS=: read -r file header; do
		[[ -e src/$header ]] || header=$(dirname "${file#src/}")/$header
		[[ ! -e src/$header ]] || echo "$file src/$header"
	done
}

# The same for each function or variable that one object file takes from another.
# The library and the client are linked apart, so each has its own names.
calls() (
	# shellcheck disable=SC2016
	cd "$(test/build.sh --eval 'where: all; @echo $(CURDIR)' where)"
	printf '%s\n' "${sources[@]}" | sed -n 's/\.c$/.o/p' | xargs nm --portability --print-file-name --extern-only |
		awk '{ sub(/\.o:$/, ".c", $1); name = ($1 ~ /^src\/cli\//) " " $2 }
			$3 == "U" { users[++count] = $1; names[count] = name; next }
			{ home[name] = $1 }
			END { for (i = 1; i <= count; i++) if (names[i] in home) print users[i], home[names[i]] }'
)

circles() {
	{ tsort <<<"$uses" 2>&1 >/dev/null || true; } |
		sed -E 's/^tsort: .* loop:$/These files include or call each other in a circle:/; s/^tsort: /    /'
}

# The files directly in src/ join the layers to the server, and belong to none.
upward_uses() {
	awk -v list="${LAYERS[*]}" '
		function layer(file,    i) {
			for (i = 1; i in layers; i++) if (file ~ "^src/" layers[i] "[/.]") return i
			if (file ~ /^src\/.*\// && !told[file]++) print file " is in no layer that test/layers.sh lists"
			return 0
		}
		BEGIN { split(list, layers) }
		layer($1) && layer($1) < layer($2) { print $1 " uses " $2 ", which is in a higher layer" }' <<<"$uses"
}

# With -Isrc, such a directory would mix our headers with the server's.
shadows() {
	local directory server
	server=$("$PG_CONFIG" --includedir-server)
	for directory in src/*/; do
		[[ ! -d $server/${directory#src/} ]] || echo "$directory has the name of one of the server's include directories"
	done
}

# clang-format puts the name of each type that is defined where this finds it.
types_of_one_name() {
	grep -HoP '^(\} \K\w+(?=;)|(typedef )?(struct|union|enum) \K\w+$|typedef [^(]*\(\*\K\w+|typedef (?!struct (\w+) \4;)[^(]*\b\K\w+(?=;))' "${sources[@]}" |
		sort -u | awk -F: '{ files[$2] = files[$2] " " $1; count[$2]++ }
			END { for (name in count) if (count[name] > 1) print "Several types are named " name ":" files[name] }' | sort
}

# advise() prints such a line when advice does not work.  It must never be expected.
expected_failures() {
	grep -Hn FAILED expected/*.out || true
}

uses=$({
	includes
	calls
} | sort -u)
faults=$(circles && upward_uses && shadows && types_of_one_name && expected_failures)
[[ -z $faults ]] || { echo "$faults" && exit 1; }
