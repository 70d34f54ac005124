#!/bin/bash
# "make lint": runs every check, or those named, and fails if one does.
# "make format" is the action "reformat".
#
# Usage: test/lint.sh [format|compiler|layers|portable|tidy|shell|perl|python|reformat]...

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"
cd "$ROOT"

# Usage: files_in EXTENSIONS [INTERPRETERS]; both are regular expressions.
files_in() {
	local file
	project_files | while read -r file; do
		if [[ $file =~ \.($1)$ ]] ||
			{ [[ -n ${2:-} && -x $file ]] && head -n 1 "$file" | grep -qE "^#!.*\b($2)\b"; }; then
			echo "$file"
		fi
	done
}

lint() {
	case $1 in
		format) files_in 'c|h' | xargs -r clang-format --dry-run --Werror ;;
		reformat) files_in 'c|h' | xargs -r clang-format -i ;;
		compiler) COPT=-Werror test/build.sh ;;
		layers) test/layers.sh ;;
		portable) test/portable.sh ;;
		tidy)
			# With assertions on, the analyzer knows what they promise.  The limit on
			# the paths that it explores in a function keeps a run to about a minute.
			files_in c | xargs -r -P "$JOBS" -I{} clang-tidy --quiet {} -- \
				-std=gnu11 -Wall -D_GNU_SOURCE -DUSE_ASSERT_CHECKING -Isrc -DIDXADVISE_VERSION='"0"' \
				"$(unit_test_files_flag)" -Xclang -analyzer-config -Xclang max-nodes=30000 \
				-isystem "$("$PG_CONFIG" --includedir-server)" -isystem "$("$PG_CONFIG" --includedir)" 2>&1 |
				sed -E '/^[0-9]+ warnings? generated\.$/d'
			;;
		shell) files_in sh 'sh|bash' | xargs -r shellcheck --external-sources ;;
		perl) files_in 'pl|pm' perl | xargs -r perlcritic --quiet --noprofile --verbose "%f:%l: %m (%p)\n" ;;
		python) files_in py 'python3?' | xargs -r /usr/bin/python3 -m flake8 --max-line-length=100 ;;
		*) die "there is no check \"$1\"" ;;
	esac
}

if [[ $* == reformat ]]; then
	test/packages.sh clang-format
else
	test/packages.sh server check clang-format clang-tidy shellcheck libperl-critic-perl flake8
fi

(($#)) || set -- format compiler layers portable tidy shell perl python
failures=()
for check; do
	say "Lint: $check"
	lint "$check" || failures+=("$check")
done
((${#failures[@]} == 0)) || die "failed: ${failures[*]}"
