#!/bin/bash
# Runs a command against a private copy of the PostgreSQL that PG_CONFIG names,
# with the current sources built and installed in it.  However the command ends,
# every process that it started is stopped and the copy is removed.
#
# Usage: test/sandbox.sh [--results DIR] [--no-install] COMMAND [ARGUMENT...]
#
# The command starts in a copy of the project, with the private programs first on
# PATH.  Under root it runs as postgres or nobody, since the server refuses root.
# SANDBOX names the directory that holds everything, PG_CONFIG the copy's pg_config,
# and ORIGINAL_PG_CONFIG the original's.  What the command leaves in
# $SANDBOX/results is copied to DIR.

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

results='' install=true
while [[ ${1:-} == --* ]]; do
	case $1 in
		--results) results=$2 && shift ;;
		--no-install) install=false ;;
		*) die "unknown option $1" ;;
	esac
	shift
done
(($#)) || die "usage: test/sandbox.sh [--results DIR] [--no-install] COMMAND [ARGUMENT...]"

# PostgreSQL finds its files relative to its programs, so the copy keeps the
# layout of the original, under another root.
copy_installation() {
	local option dir path
	for option in --pkglibdir --sharedir; do
		dir=$("$PG_CONFIG" "$option")
		mkdir -p "$prefix$dir"
		cp -RP "$dir"/!(bitcode|man|doc) "$prefix$dir"
	done
	mkdir -p "$prefix$bindir"
	cp -L "$bindir"/@(postgres|psql|pgbench|pg_*|@(init|create|drop|vacuum|reindex)db|@(create|drop)user) \
		"$prefix$bindir"
	find "$prefix" -name 'pg_idxadvise*' ! -type d -delete

	# With these, extensions also build against the copy's own pg_config.
	for path in "$("$PG_CONFIG" --includedir)" "$("$PG_CONFIG" --includedir-server)" \
		"$("$PG_CONFIG" --libdir)"/libp[qg]*; do
		[[ -e $prefix$path ]] || { mkdir -p "$prefix${path%/*}" && ln -s "$path" "$prefix$path"; }
	done

	is_relocated || perl "$ROOT/.ci/conda/relocate.pl" "$prefix" "$bindir" \
		"$("$PG_CONFIG" --pkglibdir)" "$("$PG_CONFIG" --sharedir)"
	is_relocated || die "a copy of $bindir would still use the original's files"
}

is_relocated() {
	[[ $("$prefix$bindir/pg_config" --sharedir) == "$prefix"/* ]]
}

# Lists the processes started in a sandbox: those that have it in their
# environment, and servers, which overwrite theirs.
processes_in() {
	{
		grep -lzxF "SANDBOX=$1" /proc/[0-9]*/environ
		find /proc/[0-9]*/exe -maxdepth 0 -lname "$1/*"
	} 2>/dev/null | cut -d/ -f3 | sort -u
}

# SIGQUIT lets a server free its shared memory.
stop_processes_in() {
	local signal pids
	for signal in QUIT TERM KILL; do
		mapfile -t pids < <(processes_in "$1")
		((${#pids[@]})) || return 0
		kill -s "$signal" "${pids[@]}" 2>/dev/null
		for _ in {1..30}; do
			[[ -n $(processes_in "$1") ]] || return 0
			sleep 0.1
		done
	done
}

clean_up() {
	trap '' INT TERM HUP PIPE
	cd /
	# As their own user: root in a container may not inspect another's processes.
	"${as_user[@]}" bash -c "$(declare -f processes_in stop_processes_in)
		stop_processes_in ${sandbox@Q}" || true
	if [[ -n $results && -d $sandbox/results ]]; then
		cp -RP "$sandbox/results/." "$results" || true
	fi
	rm -rf "$sandbox"
}

"$ROOT/test/packages.sh" server
bindir=$("$PG_CONFIG" --bindir)

user=$EUID as_user=()
if ((EUID == 0)); then
	user=$(id -un postgres 2>/dev/null || echo nobody)
	as_user=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups)
	"${as_user[@]}" test -x "${TMPDIR:-/tmp}" || export TMPDIR=/tmp
fi

sandbox=$(realpath "$(mktemp -d -t idxadvise.XXXXXX)")
trap clean_up EXIT
prefix=$sandbox/root

copy_installation
copy_project "$sandbox/project"
mkdir "$sandbox"/{results,home,tmp}
if $install; then
	say "Building for $("$PG_CONFIG" --version)"
	"$ROOT/test/build.sh" install DESTDIR="$prefix" >&2
fi
((EUID != 0)) || chown -RhP "$user:" "$sandbox"

# Nothing of the caller's may point a client at another server or change its output.
for name in $(compgen -e); do
	case $name in
		PG_TEST_*) ;;
		PG* | PSQL* | LC_* | LANGUAGE | XDG_* | DATABASE_URL | TMUX) unset "$name" ;;
	esac
done

cd "$sandbox/project"
user=$(id -un "$user" 2>/dev/null || echo "$user")
"${as_user[@]}" env SANDBOX="$sandbox" PATH="$prefix$bindir:$PATH" \
	PG_CONFIG="$prefix$bindir/pg_config" ORIGINAL_PG_CONFIG="$bindir/pg_config" \
	HOME="$sandbox/home" TMPDIR="$sandbox/tmp" PGHOST="$sandbox/tmp" \
	USER="$user" LOGNAME="$user" SHELL=/bin/bash LANG=C.UTF-8 LC_COLLATE=C "$@"
