#!/bin/bash
# "make lint ONLY=portable": fails if the library or the client takes from the C library
# a name that macOS, the BSDs or musl may lack, or reads Linux's /proc or /sys.

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"
export LC_ALL=C

# POSIX 2008 lacks these, but all of those systems have them.  statx is used only under #ifdef.
BEYOND_POSIX='environ|getopt_long|ioctl|memmem|setgroups|statx'

HEADERS=(assert ctype dirent errno fcntl fnmatch glob grp inttypes langinfo locale math poll pwd regex
	setjmp signal spawn stdio stdlib string strings sys/resource sys/select sys/socket sys/stat sys/time
	sys/wait termios time unistd wchar wctype)

# shellcheck disable=SC2016
cd "$("$ROOT/test/build.sh" --eval 'where: all; @echo $(CURDIR)' where)"
mapfile -t objects < <(project_files | sed -n 's|^\(src/.*\)\.c$|\1.o|p')

# What the server's own libraries call is their concern, and names with an underscore are the compiler's.
names=$(comm -12 <(nm --undefined-only --just-symbols "${objects[@]}" | sort -u) \
	<(nm --dynamic --just-symbols pg_idxadvise.so src/cli/pg_idxadvise | sed -n 's/@.*GLIBC.*//p' | sort -u) |
	grep -vxE "_.*|$BEYOND_POSIX")

# With these flags the headers declare only what POSIX has.
{
	printf '#include <%s.h>\n' "${HEADERS[@]}"
	awk '{ print "enum { has_" $1 " = sizeof(&" $1 ") };" }' <<<"$names"
} | gcc -std=c11 -D_XOPEN_SOURCE=700 -fsyntax-only -x c - ||
	die "these names are not POSIX's: use others, or add their header here"

! grep -rnE --include='*.[ch]' '"/(proc|sys)/' src || die "only Linux has these files"
