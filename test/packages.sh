#!/bin/bash
# Installs the Debian packages that are missing, or names them and fails when it
# has neither root nor sudo.  Installing creates no cluster and starts no service.
#
# Usage: test/packages.sh NAME...
# A NAME is a package or a group:
#   server  a compiler, and the PostgreSQL that PG_CONFIG names with its headers
#   tests   what "make test" needs
#   t-all   what the tests in test/t-all need as well

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

has_header() {
	echo "#include <$1>" | gcc -E - &>/dev/null
}

# What "make test" needs may have come from elsewhere, so look for the thing itself.
is_present() {
	case $1 in
		gcc | make) command -v "$1" >/dev/null ;;
		libc6-dev) has_header stdio.h ;;
		zlib1g-dev) has_header zlib.h ;;
		libclang-rt-dev) compgen -G "$(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*" >/dev/null ;;
		check) has_header check.h ;;
		libipc-run-perl) perl -MIPC::Run -MTAP::Harness -e1 2>/dev/null ;;
		*) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
	esac
}

# Debian's pg_config answers as soon as libpq-dev or a client is installed, with
# paths that do not exist, so only the files themselves tell.
missing_server_packages() {
	local bindir headers
	bindir=$("$PG_CONFIG" --bindir 2>/dev/null) || bindir=$(dirname "$PG_CONFIG")
	headers=$("$PG_CONFIG" --includedir-server 2>/dev/null) || headers=

	if [[ -x $bindir/postgres && -f $headers/postgres.h ]]; then
		return
	elif [[ $bindir =~ ^/usr/lib/postgresql/([0-9]+)/bin$ ]]; then
		[[ -x $bindir/postgres ]] || echo "postgresql-${BASH_REMATCH[1]}"
		[[ -f $headers/postgres.h ]] || echo "postgresql-server-dev-${BASH_REMATCH[1]}"
	elif [[ $PG_CONFIG == pg_config && -z $headers ]]; then
		echo postgresql postgresql-server-dev-all
	else
		die "PG_CONFIG=$PG_CONFIG names no PostgreSQL with a server and its headers"
	fi
}

missing_packages() {
	local name
	for name; do
		case $name in
			server)
				missing_packages gcc make libc6-dev zlib1g-dev
				missing_server_packages
				;;
			tests) missing_packages server check libipc-run-perl ;;
			t-all)
				missing_packages pgbouncer "postgresql-$(pg_major)-hypopg" sqlsmith valgrind \
					chromium prometheus tmux python3-django python3-psycopg2 python3-alembic python3-sqlalchemy \
					alembic ruby-activerecord ruby-pg pgxnclient git zip unzip dpkg-dev
				;;
			*) is_present "$name" || echo "$name" ;;
		esac
	done
}

can_sudo() {
	command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

# Writes a system file for as long as this script runs, unless one is there.
write_for_now() {
	[[ ! -e $1 ]] || return 0
	temporary_files+=("$1")
	printf '%b\n' "$3" | "${as_root[@]}" install -D -m "$2" /dev/stdin "$1"
}

missing=$(missing_packages "$@" | xargs)
[[ -n $missing ]] || exit 0

command -v apt-get >/dev/null || die "install your system's equivalents of: $missing"
as_root=()
if ((EUID != 0)); then
	can_sudo || die "packages are missing. As root, run: apt-get install $missing"
	as_root=(sudo)
fi

say "Installing missing packages: $missing"
temporary_files=()
log=$(mktemp)
trap '"${as_root[@]}" rm -f "$log" "${temporary_files[@]}"' EXIT
write_for_now /usr/sbin/policy-rc.d 755 '#!/bin/sh\nexit 101'
write_for_now /etc/postgresql-common/createcluster.d/pg_idxadvise.conf 644 \
	'create_main_cluster = false'

apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
	apt-get -q -y -o DPkg::Lock::Timeout=300)
read -ra packages <<<"$missing"

# One unreachable source fails the update, though the others may be enough.
"${apt[@]}" update &>"$log" </dev/null || true
if ! "${apt[@]}" install --no-install-recommends --no-remove "${packages[@]}" &>>"$log" </dev/null; then
	tail -n 30 "$log" >&2
	die "could not install: $missing"
fi
