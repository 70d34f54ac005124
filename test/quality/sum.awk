# Sums the findings, which are sorted by seed, into a line for each seed.
# That is the form of the baseline.

BEGIN {
	FS = "\t"
	count = split("statements indexes harmful unused overclaimed missed needless oversized " \
		"pages_before pages log_pages bytes", measures, " ")
}

$1 != seeds[last] { seeds[++last] = $1 }
{ sums[$1, $3] += $4 }

END {
	printf "major\tseed"
	for (m = 1; m <= count; m++) printf "\t%s", measures[m]
	for (s = 1; s <= last; s++) {
		printf "\n%d\t%d", major, seeds[s]
		for (m = 1; m <= count; m++)
			printf measures[m] == "log_pages" ? "\t%.2f" : "\t%.0f", sums[seeds[s], measures[m]]
	}
	print ""
}
