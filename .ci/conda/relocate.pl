# Points the programs in a copy of conda-forge's PostgreSQL at the copy's folders.
# Conda writes its prefix into each program over a long placeholder, which defeats
# PostgreSQL's own relocation but leaves room for a longer path.
#
# Usage: perl relocate.pl ROOT BINDIR FOLDER...
# In the programs of ROOT/BINDIR, each FOLDER becomes ROOT/FOLDER.

use strict;
use warnings;

use File::Glob qw(bsd_glob);

my ($root, $bindir, @folders) = @ARGV;
my $folder = join '|', map { quotemeta } @folders;
my $room = length $root;

for my $program (bsd_glob("$root$bindir/*"))
{
	open my $file, '+<:raw', $program or die "cannot open $program: $!\n";
	my $bytes = do { local $/ = undef; <$file> };
	$bytes =~ s/(?<![[:graph:]])($folder)\0{$room}(?=\0)/$root$1/ga;
	seek $file, 0, 0;
	print {$file} $bytes;
	close $file or die "cannot write $program: $!\n";
}
