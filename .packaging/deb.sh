#!/bin/bash
# "make deb": builds a Debian package for the major that PG_CONFIG names, and
# prints its path.  DEBFULLNAME and DEBEMAIL name its maintainer.

# shellcheck source=test/common.sh
. "$(dirname "$0")/../test/common.sh"
umask 022

"$ROOT/test/packages.sh" server dpkg-dev

major=$(pg_major)
bindir=$("$PG_CONFIG" --bindir)
[[ $bindir == "/usr/lib/postgresql/$major/bin" ]] ||
	die "$bindir is not Debian's PostgreSQL: set PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
stage=$work/debian/stage

"$ROOT/test/build.sh" install DESTDIR="$stage" >&2
binaries=("$stage$bindir/pg_idxadvise" "$stage$("$PG_CONFIG" --pkglibdir)/pg_idxadvise.so")
strip --strip-unneeded "${binaries[@]}"
chmod 644 "${binaries[1]}"

mkdir -p "$stage"/{DEBIAN,usr/bin}
ln -s "..${bindir#/usr}/pg_idxadvise" "$stage/usr/bin/pg_idxadvise"

docs=$stage/usr/share/doc/postgresql-$major-idxadvise
install -D -m 644 "$ROOT/LICENSE" "$docs/copyright"
project_files | grep -E '^(README\.md|docs/)' | while read -r file; do
	install -D -m 644 "$ROOT/$file" "$docs/$file"
done

# dpkg-shlibdeps wants to be in a source package.  Server symbols that it cannot
# find in the extension's libraries are no fault, hence no warnings.
touch debian/control
libraries=$(dpkg-shlibdeps -O --warnings=0 "${binaries[@]}")

# Packages for two majors, as pg_upgrade needs, share the link: the later owns it.
earlier_majors=$(seq -s ', ' -f 'postgresql-%g-idxadvise' 15 $((major - 1)))

control=$(<"$ROOT/.packaging/control.in")
fill() {
	control=${control//"@$1@"/"$2"}
}
fill MAJOR "$major"
fill VERSION "$(release_version)"
fill ARCHITECTURE "$(dpkg --print-architecture)"
fill MAINTAINER "${DEBFULLNAME:-The pg_idxadvise authors} <${DEBEMAIL:-pg_idxadvise@example.invalid}>"
fill KILOBYTES "$(du -sk "$stage" | cut -f1)"
fill LIBRARIES "${libraries#shlibs:Depends=}"
fill EARLIER_MAJORS "$earlier_majors"
grep -v ': $' <<<"$control" >"$stage/DEBIAN/control"
(cd "$stage" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

dpkg-deb --root-owner-group --build "$stage" "$work" >/dev/null
package=(./*.deb)
destination=$(output_dir dist)/${package[0]#./}
mv "${package[0]}" "$destination"
echo "$destination"
