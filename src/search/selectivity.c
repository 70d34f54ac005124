/*
 * How many rows a set of terms keeps.
 *
 * The statistics know each term alone; the scan measured them together.  An
 * index applies some of them, so the answer lies between the two.
 */
#include <math.h>

#include "search/workload.h"

/* The example's values are one sample of those that a varying term sees. */
#define VARIED_ALLOWANCE 3.0

/* A bound that could be anywhere keeps half of the rows. */
#define WIDEST_MOVING_RANGE 0.5

/* For a term that nothing is known about. */
#define GUESS 0.05
#define JOIN_FILTER_GUESS 0.5

/* Of the unexplained filtering, an unsearchable term is credited with this share. */
#define OTHER_WEIGHT 0.25

/* The terms tested at one join, in one arm of an OR; zeros give the scan's own plain terms. */
TermSet
demand_terms(const Demand *demand, int join, int either, int arm)
{
	TermSet set = 0;

	for (int t = 0; t < demand->scan.nterms; t++)
	{
		const Term *term = &demand->scan.terms[t];

		if (term->join == join && term->either == either && term->arm == arm)
			set |= TERM_BIT(t);
	}
	return set;
}

/* Then its counts say what came first, not what there is. */
bool
demand_stops_early(const Demand *demand)
{
	return 2 * demand->scan.counts.finished < demand->scan.counts.loops;
}

static double
product(const Demand *demand, TermSet set)
{
	double result = 1;

	for (int t = 0; t < demand->scan.nterms; t++)
		if (set & TERM_BIT(t) && demand->scan.terms[t].selectivity >= 0)
			result *= demand->scan.terms[t].selectivity;
	return result;
}

/* Of the terms taken as independent, with each OR as the sum of its arms. */
static double
combined(const Demand *demand, TermSet set)
{
	double result = product(demand, set & demand_terms(demand, 0, 0, 0));

	for (int either = 1, arms; (arms = scan_arms(&demand->scan, either)) > 0; either++)
	{
		double sum = 0;

		for (int arm = 0; arm < arms; arm++)
			sum += product(demand, set & demand_terms(demand, 0, either, arm));
		result *= fmin(sum, 1);
	}
	return result;
}

static double
unknown_weight(const Demand *demand, TermSet set, int t)
{
	const Term *term = &demand->scan.terms[t];

	if (!(set & TERM_BIT(t)) || term->selectivity >= 0)
		return 0;
	return term_searchable(term) && !term_is_flag(term) ? 1 : OTHER_WEIGHT;
}

/* Terms without statistics share the filtering that the others do not explain. */
static void
explain_by_unknown_terms(Demand *demand, TermSet set, double observed)
{
	TableScan *scan = &demand->scan;
	double unexplained = clamp(observed / combined(demand, set), 0, 1);
	double weights = 0;

	for (int t = 0; t < scan->nterms; t++)
	{
		int arms = scan->terms[t].either ? scan_arms(scan, scan->terms[t].either) : 1;

		weights += unknown_weight(demand, set, t) / arms;
	}
	for (int t = 0; t < scan->nterms; t++)
	{
		double weight = unknown_weight(demand, set, t);
		int arms = scan->terms[t].either ? scan_arms(scan, scan->terms[t].either) : 1;

		if (weight > 0)
			scan->terms[t].selectivity = pow(unexplained, fmin(weight / weights, 1)) / arms;
	}
}

/* A join on equality is as selective as its keys; one on a range, as it was seen to be. */
static void
explain_join(Demand *demand, int join)
{
	TableScan *scan = &demand->scan;
	TermSet set = demand_terms(demand, join, 0, 0);
	double pairs = fmax((double) scan->counts.probes[join - 1], 1) * demand->rows * demand->passing;
	double unexplained = clamp(fmax((double) scan->counts.matches[join - 1], 1) / pairs, 0, 1);
	bool by_equality = false;

	for (int t = 0; t < scan->nterms; t++)
		by_equality |= set & TERM_BIT(t) && term_searchable(&scan->terms[t]) &&
					   scan->terms[t].kind == TERM_EQUAL;
	for (int t = 0; t < scan->nterms; t++)
	{
		Term *term = &scan->terms[t];

		if (term->join != join || term->selectivity >= 0)
			continue;
		if (!term_searchable(term) || (by_equality && term->kind != TERM_EQUAL))
			term->selectivity = JOIN_FILTER_GUESS;
		else
		{
			term->selectivity = unexplained;
			unexplained = 1;
		}
	}
}

/*
 * The example is the worst execution, so its values are the rarest.  When more
 * rows passed than they explain, a range whose bounds move is the likeliest
 * cause: it can keep anything from none of the rows to all.
 */
static void
widen_moving_range(Demand *demand, TermSet own)
{
	double excess = demand->passing / combined(demand, own);
	Term *narrowest = NULL;

	for (Term *term = demand->scan.terms; term < demand->scan.terms + demand->scan.nterms; term++)
		if (term->join == 0 && term->either == 0 && term->kind == TERM_RANGE && term->varied &&
			(narrowest == NULL || term->selectivity < narrowest->selectivity))
			narrowest = term;
	if (narrowest != NULL && excess > 1)
		narrowest->selectivity = clamp(narrowest->selectivity * excess, 0,
									   fmax(narrowest->selectivity, WIDEST_MOVING_RANGE));
}

static double
exponent_for(double expected, double observed)
{
	return expected < 1 && observed > 0 ? log(fmin(observed, 1)) / log(expected) : 1;
}

/* The OR that keeps fewest rows, of those with a searchable term in every arm. */
static void
pick_either(Demand *demand)
{
	double best = 1;

	for (int either = 1, arms; (arms = scan_arms(&demand->scan, either)) > 0; either++)
	{
		double sum = 0;

		for (int arm = 0; arm < arms; arm++)
		{
			TermSet set = demand_terms(demand, 0, either, arm);

			for (int t = 0; t < demand->scan.nterms; t++)
				if (!term_searchable(&demand->scan.terms[t]))
					set &= ~TERM_BIT(t);
			sum += product(demand, set);
		}
		if (sum < best)
		{
			best = sum;
			demand->either = either;
			demand->narms = arms;
		}
	}
}

static bool
equals_a_value(const Term *term)
{
	return term->kind == TERM_EQUAL && term_searchable(term) && term->selectivity >= 0 &&
		   term->source != SOURCE_JOIN;
}

/*
 * The example's value is one of the rarest.  An equality that was seen to vary also
 * meets the values that most rows have, as far as the rows that passed allow.
 */
static void
widen_varied_equalities(Demand *demand, TermSet own, double observed)
{
	for (Term *term = demand->scan.terms; term < demand->scan.terms + demand->scan.nterms; term++)
		if (term->join == 0 && term->varied && equals_a_value(term))
			term->selectivity =
				clamp(term->selectivity * observed / combined(demand, own), term->selectivity,
					  fmax(term->selectivity, term->key.facts->usual_share));
}

void
demand_calibrate(Demand *demand)
{
	TableScan *scan = &demand->scan;
	const ScanCounts *counts = &scan->counts;
	double offered = demand->rows * fmax((double) counts->loops, 1);
	double passed = fmax((double) counts->rows_passed, 0.5);
	double read = fmax((double) counts->rows_read, passed);
	bool complete = !demand_stops_early(demand);
	TermSet own = 0;
	TermSet indexed = 0;

	for (int t = 0; t < scan->nterms; t++)
	{
		Term *term = &scan->terms[t];

		/* With neither a value nor a count to go by, expect the values that most rows have. */
		if (!complete && term->values.count == 0 && equals_a_value(term))
			term->selectivity = fmax(term->selectivity, term->key.facts->usual_share);
		if (term->selectivity >= 0)
			term->selectivity = clamp(term->selectivity, 0.5 / demand->rows, 1);
		if (term->join == 0)
			own |= TERM_BIT(t);
		if (term->join == 0 && term->indexed)
			indexed |= TERM_BIT(t);
	}

	explain_by_unknown_terms(demand, indexed, complete ? read / offered : GUESS);
	explain_by_unknown_terms(demand, own & ~indexed, passed / read);

	double observed = complete ? passed / offered : fmax(combined(demand, own), passed / offered);

	demand->passing = clamp(observed, 0.1 / demand->rows, 1);
	widen_varied_equalities(demand, own, observed);
	widen_moving_range(demand, own);
	demand->exponent = exponent_for(combined(demand, own), observed);
	for (int join = 1; join <= MAX_JOINS; join++)
		explain_join(demand, join);
	pick_either(demand);
}

/* However its values vary, an equality keeps no more rows than its key's commonest value has. */
static double
most_kept_by(const Term *term)
{
	double most = term->selectivity * (term->varied ? VARIED_ALLOWANCE : 1);

	if (term->kind != TERM_EQUAL || !term_searchable(term))
		return most;
	return clamp(term->key.facts->top_share, term->selectivity, most);
}

/* The share of the rows that pass all of the terms, none of them in two arms of an OR. */
double
demand_selectivity(const Demand *demand, TermSet terms)
{
	double own = 1;
	double joins = 1;
	double tightest = 1;
	bool narrowed = false; /* by an arm: fewer rows than the whole OR passes */
	bool whole = true;

	for (int t = 0; t < demand->scan.nterms; t++)
	{
		const Term *term = &demand->scan.terms[t];

		if (!(terms & TERM_BIT(t)))
			whole &= term->join != 0 || term->selectivity >= 1;
		else if (term->join != 0)
			joins *= term->selectivity;
		else
		{
			own *= term->selectivity;
			tightest = fmin(tightest, most_kept_by(term));
			narrowed |= term->either != 0;
		}
	}

	/* Terms that are rare together may each be common: only the whole set is known to be. */
	if (whole)
		own = demand->passing;
	else if (demand->exponent < 1)
		own = fmin(pow(own, demand->exponent), tightest);
	return fmax(own, demand->passing / (narrowed ? demand->narms : 1)) * joins;
}
