# Points the programs in a copy of conda-forge's PostgreSQL at the copy's directories.
# Conda writes its prefix into each program over a long placeholder, which defeats
# PostgreSQL's own relocation but leaves room for a longer path.
#
# Usage: perl relocate.pl ROOT BINDIR DIRECTORY...
# In the programs of ROOT/BINDIR, each DIRECTORY becomes ROOT/DIRECTORY.

use strict;
use warnings;

use File::Glob qw(bsd_glob);

my ($root, $bindir, @directories) = @ARGV;
my $directory = join '|', map { quotemeta } @directories;
my $room = length $root;

for my $program (bsd_glob("$root$bindir/*"))
{
	open my $file, '+<:raw', $program or die "cannot open $program: $!\n";
	my $bytes = do { local $/ = undef; <$file> };
	$bytes =~ s/(?<![[:graph:]])($directory)\0{$room}(?=\0)/$root$1/ga;
	seek $file, 0, 0;
	print {$file} $bytes;
	close $file or die "cannot write $program: $!\n";
}
