/*
 * Measures quals on a table's sample.
 *
 * The statistics know one column at a time, and nothing of expressions.  The
 * sample knows any combination, but not of rare values.  So the statistics give
 * a first estimate, which stands as far as the sample's count agrees with it.
 *
 * Quals on the same columns, such as the two ends of a range, are tested as one.
 * Each test is kept with the sample, since many plans and statements share it.
 */
#include "profile/matches.h"

#include <math.h>

#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/scratch.h"
#include "describe/keys.h"
#include "profile/analyze.h"
#include "profile/evaluate.h"
#include "profile/statistics.h"

/* A count is trusted to within this many standard deviations. */
#define DEVIATIONS 1.5

/* Rows on fewer sampled pages than this may lie together between the sampled ones. */
#define MIN_PAGES_HIT 3

/* No estimate is below this many rows, so that ratios of estimates stay finite. */
#define MIN_ROWS 0.1

/* What the sample says of some quals. */
typedef struct Test
{
	List *quals;
	RowBits passes; /* NULL if they could not be evaluated */
	RowBits known;
	double share;
	int pages_hit;
} Test;

typedef struct HitCount
{
	int tried;
	int hits;
	int pages_hit;
} HitCount;

static int
words_for(const Sample *sample)
{
	return (sample->nrows + 63) / 64;
}

static HitCount
tally_rows(const Sample *sample, const uint64 *passes, const uint64 *known)
{
	HitCount tally = {.tried = (int) pg_popcount((const char *) known, words_for(sample) * 8)};
	BlockNumber last = InvalidBlockNumber;

	for (int w = 0; w < words_for(sample); w++)
		for (uint64 bits = passes[w]; bits != 0; bits &= bits - 1)
		{
			BlockNumber page = sample->pages[64 * w + pg_rightmost_one_pos64(bits)];

			tally.hits++;
			tally.pages_hit += page != last;
			last = page;
		}
	return tally;
}

/*
 * Moves an estimate into the range that the count allows.  Rows of one page are
 * not independent, so the count's error goes by the pages that were hit.  With
 * no hit, up to "unseen" of the table can still pass.
 */
static double
reconcile(const Sample *sample, double estimate, HitCount tally, double unseen)
{
	double counted = (double) tally.hits / Max(tally.tried, 1);

	if (sample->whole && tally.tried == sample->nrows)
		return counted;
	if (tally.hits == 0)
		return Min(estimate, unseen);

	double error = 1 + DEVIATIONS * sqrt((1 - counted) / tally.pages_hit);

	return clamp(estimate, counted / error, Min(counted * error, 1));
}

/* The share of the rows that a sample can miss, if they are scattered. */
static double
scattered_unseen(HitCount tally)
{
	return DEVIATIONS / Max(tally.tried, 1);
}

/* It need only spread the tests over the buckets. */
static bool
hash_quals(Node *node, uint32 *hash)
{
	if (node != NULL && IsA(node, Var))
		*hash = hash_combine(*hash, murmurhash32(((Var *) node)->varattno));
	else if (node != NULL && IsA(node, Const) && ((Const *) node)->constbyval)
		*hash = hash_combine(*hash, murmurhash32((uint32) ((Const *) node)->constvalue));
	return expression_tree_walker(node, hash_quals, hash);
}

static bool
is_on_plain_column(Node *qual)
{
	List *operands = IsA(qual, OpExpr) ? ((OpExpr *) qual)->args : NIL;

	return operands != NIL && (IsA(expression_strip(linitial(operands)), Var) ||
							   IsA(expression_strip(llast(operands)), Var));
}

static void
run_test(Test *test, const Sample *sample, Relation relation)
{
	Scratch scratch = scratch_begin();
	SampleValues result = sample_evaluate(sample, make_ands_explicit(test->quals));

	test->share = leaf_selectivity(relation, test->quals);
	if (result.nknown > 0)
	{
		test->passes = MemoryContextAlloc(sample->memory, words_for(sample) * sizeof(uint64));
		test->known = MemoryContextAlloc(sample->memory, words_for(sample) * sizeof(uint64));
		for (int w = 0; w < words_for(sample); w++)
		{
			uint64 passes = 0;
			uint64 known = 0;

			for (int r = Min(64 * w + 64, sample->nrows) - 1; r >= 64 * w; r--)
			{
				passes = passes << 1 |
						 (result.known[r] && !result.nulls[r] && DatumGetBool(result.values[r]));
				known = known << 1 | result.known[r];
			}
			test->passes[w] = passes;
			test->known[w] = known;
		}

		HitCount tally = tally_rows(sample, test->passes, test->known);

		/* A column's statistics are believed even of rows that lie between two sampled pages. */
		test->share =
			reconcile(sample, test->share, tally,
					  is_on_plain_column(linitial(test->quals)) ? DEVIATIONS / sample->npages
																: scattered_unseen(tally));
		test->pages_hit = tally.pages_hit;
	}
	scratch_end(scratch);
}

/* In place of quals, this test has an expression.  Its share is that of one of its values. */
static void
count_values(Test *test, const Sample *sample, Relation relation)
{
	Scratch scratch = scratch_begin();

	test->share = statistics_share_of_value(
		expression_statistics(sample->leaf, relation, linitial(test->quals)),
		sample->leaf->size.rows);
	scratch_end(scratch);
}

static const Test *
test_of(Sample *sample, Relation relation, List *quals,
		void (*run)(Test *, const Sample *, Relation))
{
	uint32 hash = 0;

	hash_quals((Node *) quals, &hash);

	List **bucket = &sample->tests[hash % SAMPLE_BUCKETS];

	foreach_ptr (Test, test, *bucket)
		if (equal(test->quals, quals))
			return test;

	Test test = {.quals = quals};

	run(&test, sample, relation);

	MemoryContext callers = MemoryContextSwitchTo(sample->memory);

	test.quals = copyObject(quals);
	*bucket = lappend(*bucket, memcpy(palloc(sizeof(Test)), &test, sizeof(Test)));
	MemoryContextSwitchTo(callers);
	return llast(*bucket);
}

/* A list of lists, each with the quals that read the same columns. */
static List *
group_by_columns(List *quals)
{
	List *groups = NIL;
	List *columns_of_groups = NIL;

	foreach_ptr (Node, node, quals)
	{
		Bitmapset *columns = NULL;
		int g = 0;

		pull_varattnos(node, SUBJECT_VARNO, &columns);
		while (g < list_length(groups) && !bms_equal(list_nth(columns_of_groups, g), columns))
			g++;
		if (g == list_length(groups))
		{
			groups = lappend(groups, NIL);
			columns_of_groups = lappend(columns_of_groups, columns);
		}
		lfirst(list_nth_cell(groups, g)) = list_append_unique(list_nth(groups, g), node);
	}
	return groups;
}

/* Tests the groups on the sample, and returns the quals that it could not test. */
static List *
match_in_sample(Matches *matches, Sample *sample, Relation relation, List *groups)
{
	Size bytes = words_for(sample) * sizeof(uint64);
	RowBits known = memset(palloc(bytes), 0xff, bytes);
	bool all_seen = true;
	int tested = 0;
	List *untested = NIL;

	known[words_for(sample) - 1] >>= 64 * words_for(sample) - sample->nrows;
	matches->rows = memcpy(palloc(bytes), known, bytes);
	foreach_ptr (List, group, groups)
	{
		const Test *test = test_of(sample, relation, group, run_test);

		if (test->passes == NULL)
		{
			untested = list_concat(untested, group);
			continue;
		}
		for (int w = 0; w < words_for(sample); w++)
		{
			matches->rows[w] &= test->passes[w];
			known[w] &= test->known[w];
		}
		matches->share *= test->share;
		all_seen &= sample->whole || test->pages_hit >= MIN_PAGES_HIT;
		tested++;
	}

	HitCount tally = tested > 0 ? tally_rows(sample, matches->rows, known)
								: (HitCount){sample->nrows, sample->nrows, sample->npages};

	if (tested > 1 && (all_seen || tally.hits > 0))
		matches->share = reconcile(sample, matches->share, tally, scattered_unseen(tally));
	matches->hits = tally.hits;
	if (tally.hits > 0)
		matches->pages_per_row = (double) tally.pages_hit / tally.hits;
	else if (matches->share * tally.tried >= MIN_PAGES_HIT)
	{
		/* So many rows can escape the sample only by lying together. */
		matches->pages_per_row = (double) sample->npages / sample->nrows;
	}
	return untested;
}

/* If the qual is an equality between an expression and a value that is not known, the former. */
static Node *
expression_equated(const LeafProfile *leaf, Node *qual)
{
	if (!is_opclause(qual) || is_on_plain_column(qual) ||
		get_oprrest(((OpExpr *) qual)->opno) != F_EQSEL)
		return NULL;

	Node *left = get_leftop(qual);
	Node *right = get_rightop(qual);
	Node *expression = contain_var_clause(left) ? left : right;

	return contain_var_clause(left) != contain_var_clause(right) && can_evaluate(leaf, expression)
			   ? expression
			   : NULL;
}

/* The planner has only a default for an expression, but the sample can count its values. */
static double
share_of_untested(LeafProfile *leaf, Relation relation, List *quals)
{
	List *others = NIL;
	double share = 1;

	foreach_ptr (Node, qual, quals)
	{
		Node *expression = leaf->sample_pages > 0 ? expression_equated(leaf, qual) : NULL;
		Sample *sample = expression != NULL ? leaf_sample(leaf, relation) : NULL;

		if (sample != NULL)
			share *= test_of(sample, relation, list_make1(expression), count_values)->share;
		else
			others = lappend(others, qual);
	}
	return others != NIL ? share * leaf_selectivity(relation, others) : share;
}

/*
 * The quals have their table's columns at SUBJECT_VARNO, and constants for all
 * the values that are known.  The caller has become the statement's role.
 */
Matches
leaf_matches(LeafProfile *leaf, Relation relation, List *quals)
{
	Matches matches = {.share = 1, .other_share = 1, .pages_per_row = 1};
	List *testable = NIL;
	List *others = NIL;

	foreach_ptr (Node, expression, quals)
		if (leaf->sample_pages > 0 && can_evaluate(leaf, expression))
			testable = lappend(testable, expression);
		else
			others = lappend(others, expression);

	Sample *sample = testable != NIL ? leaf_sample(leaf, relation) : NULL;

	matches.sample = sample;
	if (sample != NULL)
		testable = match_in_sample(&matches, sample, relation, group_by_columns(testable));
	else
		matches.pages_per_row = leaf->size.pages / leaf->size.rows;
	matches.other_share = share_of_untested(leaf, relation, list_concat(others, testable));
	matches.share = Max(matches.share, MIN_ROWS / leaf->size.rows);
	return matches;
}
