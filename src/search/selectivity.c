/*
 * How many rows a set of quals keeps.
 *
 * The statistics know each qual alone; the scan measured them together.  An
 * index applies some of them, so the answer lies between the two.
 */
#include "search/selectivity.h"

#include <assert.h>
#include <math.h>

/* The quals tested at one join, in one arm of an OR; zeros give the scan's own plain quals. */
QualSet
demand_quals(const Demand *demand, int join, int or_clause, int arm)
{
	QualSet set = 0;

	for (int t = 0; t < demand->scan.nquals; t++)
	{
		const Qual *qual = &demand->scan.quals[t];

		if (qual->join == join && qual->or_clause == or_clause && qual->arm == arm)
			set |= QUAL_BIT(t);
	}
	return set;
}

/* Did most loops stop before the end?  Then the counts describe only the rows that came first. */
bool
scan_stops_early(const ScanCounts *counts)
{
	return (double) counts->finished < MIN_FINISHED_SHARE * (double) counts->loops;
}

/* Of the quals taken as independent.  Those with no selectivity yet are left out. */
static double
product(const Demand *demand, QualSet set)
{
	double result = 1;

	for (int t = 0; t < demand->scan.nquals; t++)
		if (set & QUAL_BIT(t) && demand->scan.quals[t].selectivity >= 0)
			result *= demand->scan.quals[t].selectivity;
	return result;
}

/* Of the quals taken as independent, with each OR as the sum of its arms. */
static double
combined(const Demand *demand, QualSet set)
{
	double result = product(demand, set & demand_quals(demand, 0, 0, 0));

	for (int or_clause = 1, arms; (arms = scan_arms(&demand->scan, or_clause)) > 0; or_clause++)
	{
		double sum = 0;

		for (int arm = 0; arm < arms; arm++)
			sum += product(demand, set & demand_quals(demand, 0, or_clause, arm));
		result *= fmin(sum, 1);
	}
	return result;
}

static double
unknown_weight(const Demand *demand, QualSet set, int t)
{
	const Qual *qual = &demand->scan.quals[t];

	if (!(set & QUAL_BIT(t)) || qual->selectivity >= 0)
		return 0;
	return qual_searchable(qual) && !qual_is_test(qual) ? 1 : UNSEARCHABLE_WEIGHT;
}

/* Quals without statistics share the filtering that the others do not explain. */
static void
explain_by_unknown_quals(Demand *demand, QualSet set, double observed)
{
	TableScan *scan = &demand->scan;
	double unexplained = clamp(observed / combined(demand, set), 0, 1);
	double weights = 0;

	for (int t = 0; t < scan->nquals; t++)
	{
		int arms = scan->quals[t].or_clause ? scan_arms(scan, scan->quals[t].or_clause) : 1;

		weights += unknown_weight(demand, set, t) / arms;
	}
	for (int t = 0; t < scan->nquals; t++)
	{
		double weight = unknown_weight(demand, set, t);
		int arms = scan->quals[t].or_clause ? scan_arms(scan, scan->quals[t].or_clause) : 1;

		if (weight > 0)
			scan->quals[t].selectivity = pow(unexplained, fmin(weight / weights, 1)) / arms;
	}
}

/* A join on equality is as selective as its keys; one on a range, as it was seen to be. */
static void
explain_join(Demand *demand, int join)
{
	TableScan *scan = &demand->scan;
	QualSet set = demand_quals(demand, join, 0, 0);
	double pairs = fmax((double) scan->counts.probes[join - 1], 1) * demand->rows * demand->passing;
	double unexplained = clamp(fmax((double) scan->counts.matches[join - 1], 1) / pairs, 0, 1);
	bool by_equality = false;

	for (int t = 0; t < scan->nquals; t++)
		by_equality |= set & QUAL_BIT(t) && qual_searchable(&scan->quals[t]) &&
					   scan->quals[t].kind == QUAL_EQUAL;
	for (int t = 0; t < scan->nquals; t++)
	{
		Qual *qual = &scan->quals[t];

		if (qual->join != join || qual->selectivity >= 0)
			continue;
		if (!qual_searchable(qual) || (by_equality && qual->kind != QUAL_EQUAL))
			qual->selectivity = JOIN_FILTER_SELECTIVITY;
		else
		{
			qual->selectivity = unexplained;
			unexplained = 1;
		}
	}
}

/* Solves expected ^ exponent = observed. */
static double
exponent_for(double expected, double observed)
{
	return expected < 1 && observed > 0 ? log(fmin(observed, 1)) / log(expected) : 1;
}

/* The OR that keeps fewest rows, of those with a searchable qual in every arm. */
static void
pick_or_clause(Demand *demand)
{
	double best = 1;

	for (int or_clause = 1, arms; (arms = scan_arms(&demand->scan, or_clause)) > 0; or_clause++)
	{
		double sum = 0;

		for (int arm = 0; arm < arms; arm++)
		{
			QualSet set = demand_quals(demand, 0, or_clause, arm);

			for (int t = 0; t < demand->scan.nquals; t++)
				if (!qual_searchable(&demand->scan.quals[t]))
					set &= ~QUAL_BIT(t);
			sum += product(demand, set);
		}
		if (sum < best)
		{
			best = sum;
			demand->or_clause = or_clause;
			demand->narms = arms;
			assert(arms <= MAX_ARMS);
		}
	}
}

static bool
equals_a_value(const Qual *qual)
{
	return qual->kind == QUAL_EQUAL && qual_searchable(qual) && qual->selectivity >= 0 &&
		   qual->source != SOURCE_JOIN;
}

/*
 * The example's value is one of the rarest.  An equality that was seen to vary also
 * meets the values that most rows have, as far as the rows that passed allow.
 */
static void
widen_varied_equalities(Demand *demand, QualSet own, double observed)
{
	for (Qual *qual = demand->scan.quals; qual < demand->scan.quals + demand->scan.nquals; qual++)
		if (qual->join == 0 && qual->varied && equals_a_value(qual))
			qual->selectivity =
				clamp(qual->selectivity * observed / combined(demand, own), qual->selectivity,
					  fmax(qual->selectivity, qual->key.stats->usual_share));
}

/* Does the qual's key have one value in nearly all rows, which is the one that it asks for? */
bool
qual_keeps_nearly_all(const Qual *qual)
{
	return qual->key.stats != NULL && qual->key.stats->top_share > NEARLY_ALL &&
		   qual->selectivity > NEARLY_ALL;
}

/*
 * Every row that passed the scan passed each of its plain quals, and so did every
 * row that an index returned for that qual.  Statistics that expect far fewer have
 * not seen the value: it came after the last ANALYZE, and need not be rare at all.
 */
static bool
is_contradicted(const Demand *demand, const Qual *qual, double offered)
{
	const TableScan *scan = &demand->scan;
	int64_t seen =
		qual->indexed && scan_walks_index(scan) ? scan->counts.rows_read : scan->counts.rows_passed;

	return qual->join == 0 && qual->or_clause == 0 && !qual->varied &&
		   qual->source != SOURCE_JOIN &&
		   CONTRADICTED * qual->selectivity * offered < (double) seen;
}

/* Gives every qual a selectivity, and fits them to the scan's counts. */
void
demand_calibrate(Demand *demand)
{
	TableScan *scan = &demand->scan;
	const ScanCounts *counts = &scan->counts;
	double offered = demand->rows * fmax((double) counts->loops, 1);
	double passed = fmax((double) counts->rows_passed, NO_ROW);
	double read = fmax((double) counts->rows_read, passed);
	bool complete = !scan_stops_early(&demand->scan.counts);
	QualSet own = 0;
	QualSet indexed = 0;

	for (int t = 0; t < scan->nquals; t++)
	{
		Qual *qual = &scan->quals[t];

		/* With neither a value nor a count to go by, expect the values that most rows have. */
		if (!complete && qual->values.count == 0 && equals_a_value(qual))
			qual->selectivity = fmax(qual->selectivity, qual->key.stats->usual_share);
		if (qual->selectivity >= 0)
			qual->selectivity = clamp(qual->selectivity, NO_ROW / demand->rows, 1);
		if (is_contradicted(demand, qual, offered))
			qual->selectivity = -1;
		if (qual->join == 0)
			own |= QUAL_BIT(t);
		if (qual->join == 0 && qual->indexed)
			indexed |= QUAL_BIT(t);
	}

	explain_by_unknown_quals(demand, indexed, complete ? read / offered : UNKNOWN_SELECTIVITY);
	explain_by_unknown_quals(demand, own & ~indexed, passed / read);

	double observed = complete ? passed / offered : fmax(combined(demand, own), passed / offered);

	demand->passing = clamp(observed, FEWEST_ROWS / demand->rows, 1);
	widen_varied_equalities(demand, own, observed);
	demand->exponent = exponent_for(combined(demand, own), observed);
	for (int join = 1; join <= MAX_JOINS; join++)
		explain_join(demand, join);
	pick_or_clause(demand);
}

/* However its values vary, an equality keeps no more rows than its key's commonest value has. */
static double
most_kept_by(const Qual *qual)
{
	double most = qual->selectivity * (qual->varied ? VARIED_ALLOWANCE : 1);

	if (qual->kind != QUAL_EQUAL || !qual_searchable(qual))
		return most;
	return clamp(qual->key.stats->top_share, qual->selectivity, most);
}

/* The share of the rows that pass all of the quals, none of them in two arms of an OR. */
double
demand_selectivity(const Demand *demand, QualSet quals)
{
	double own = 1;
	double joins = 1;
	double tightest = 1;
	bool narrowed = false; /* by an arm: fewer rows than the whole OR passes */
	bool whole = true;

	for (int t = 0; t < demand->scan.nquals; t++)
	{
		const Qual *qual = &demand->scan.quals[t];

		if (!(quals & QUAL_BIT(t)))
			whole &= qual->join != 0 || qual->selectivity >= 1;
		else if (qual->join != 0)
			joins *= qual->selectivity;
		else
		{
			own *= qual->selectivity;
			tightest = fmin(tightest, most_kept_by(qual));
			narrowed |= qual->or_clause != 0;
		}
	}

	/* Quals that are rare together may each be common: only the whole set is known to be. */
	if (whole)
		own = demand->passing;
	else if (demand->exponent < 1)
		own = fmin(pow(own, demand->exponent), tightest);
	return fmax(own, demand->passing / (narrowed ? demand->narms : 1)) * joins;
}
