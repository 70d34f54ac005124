# Prints the totals of a run beside the baseline's for the same seeds, and fails if
# one is worse by more than its margin.  Both files are as sum.awk writes them.

# A change of the advice moves many choices a little, and some the wrong way.  The
# margins let that pass.  Harm gets none, because it is what loses a user.
function limit(name, value) {
	if (name == "harmful") return value
	if (name ~ /^(pages|typical_pages|bytes)$/) return value * 1.03
	return value * 1.05 + 2
}

# The total of pages is mostly a few large scans.  The geometric mean is not.
function total(sums, m) {
	return names[m] == "typical_pages" ? exp(sums[m] / sums[3]) : sums[m]
}

FNR == 1 {
	columns = split($0, names)
	for (m = 1; m <= columns; m++) sub(/^log_/, "typical_", names[m])
	next
}
FILENAME == ARGV[1] { baseline[$1, $2] = $0; known[$2]; next }
{
	for (m = 3; m <= columns; m++) now[m] += $m
	if (!(($1, $2) in baseline)) {
		if ($2 in known) other_major = 1
		unknown++
		next
	}
	split(baseline[$1, $2], row)
	for (m = 3; m <= columns; m++) before[m] += row[m]
}

END {
	printf "%-14s %12s", "", "now"
	print unknown ? "" : sprintf(" %12s %12s", "baseline", "limit")
	for (m = 3; m <= columns; m++) {
		format = names[m] == "typical_pages" ? " %12.2f" : " %12.0f"
		printf "%-14s" format, names[m], total(now, m)
		if (!unknown) printf format, total(before, m)
		if (!unknown && names[m] !~ /^(statements|indexes|pages_before)$/) {
			most = limit(names[m], total(before, m))
			printf format, names[m] == "typical_pages" ? most : int(most)
			if (total(now, m) > most) {
				printf "  worse"
				worse = 1
			}
		}
		print ""
	}
	if (other_major) print "The baseline is from another major release, whose plans differ."
	else if (unknown) print "Not compared: the baseline lacks " unknown " of these seeds."
	else if (now[3] != before[3]) {
		print "The generator has changed.  Rewrite the baseline: make quality ONLY=baseline"
		worse = 1
	}
	else print worse ? "The advice is worse than the baseline." : "The advice is no worse than the baseline."
	exit worse || other_major
}
