/* The pages that a scan would touch through an index. */
#include <math.h>

#include "unit.h"
#include "search/selectivity.h"
#include "search/predict.h"

static double
pages(const Demand *demand, const char *words, Modes modes)
{
	IndexDef index = index_of(words);

	return predict(demand, &index, WHOLE_SCAN, modes).pages;
}

/* Worked out from the layout: 3 pages to descend, 50 rows a table page, 370 entries a leaf. */
static const struct
{
	const char *scan;
	const char *index;
	double pages;
} cases[] = {
	{"score=", "score", 3 + 1},
	{"user=", "user", 3 + 20},
	{"user:abc", "user", 3 * (3 + 20)},
	{"day=", "day", 3 + 1000},
	{"batch=", "batch", 3 + 1 + 20}, /* its rows lie together */
	{"id<", "id", 3 + 27 + 200},
	{"shop=", "shop", 3 + 8 + 7900}, /* 10,000 rows share pages */
	{"shop= day=", "shop day", 3 + 10},
	{"shop= day=", "day", 3 + 1000},
	{"shop= day<", "shop day", 3 + 100},
	{"order score limit 10", "score", 3 + 10},
	{"shop= order -score limit 10", "shop score", 3 + 10},
	{"day= order score limit 10", "day", 3 + 1000},
	{"day= order shop -score limit 10", "day shop -score", 3 + 10},
	{"day= reads score", "day include score", 3 + 3},
	{"rare. order score limit 10", "score where rare.", 2 + 10},
};

START_TEST(pages_are_within_half)
{
	Demand demand = demand_of(cases[_i].scan, 1);
	double ratio = pages(&demand, cases[_i].index, MODE_ANY) / cases[_i].pages;

	ck_assert_double_le(fmax(ratio, 1 / ratio), 1.5);
}

START_TEST(an_index_with_no_way_in_is_of_no_use)
{
	Demand demand = demand_of("user=", 1);

	ck_assert(isinf(pages(&demand, "day", MODE_ANY)));
	ck_assert(isinf(pages(&demand, "user where rare.", MODE_ANY)));
	ck_assert(isinf(pages(&demand, "user", MODE_INDEX_ONLY)));
}

START_TEST(pages_grow_with_calls)
{
	Demand once = demand_of("user=", 1);
	Demand often = demand_of("user=", 100);

	ck_assert_double_eq_tol(pages(&often, "user", MODE_ANY), 100 * pages(&once, "user", MODE_ANY),
							1);
}

START_TEST(the_wrong_order_walks_the_index)
{
	Demand demand = demand_of("batch= order id limit 50", 1);

	ck_assert_double_gt(pages(&demand, "id batch", MODE_ANY),
						50 * pages(&demand, "batch id", MODE_ANY));
}

START_TEST(a_bitmap_gives_no_order)
{
	Demand demand = demand_of("day= order score limit 10", 1);

	ck_assert_double_gt(pages(&demand, "day score", MODE_BITMAP), 900);
}

START_TEST(covering_needs_the_visibility_map)
{
	Demand demand = demand_of("day= reads score", 1);

	demand.visible = 0;
	ck_assert_double_gt(pages(&demand, "day include score", MODE_ANY), 900);
}

/* The statistics expect 10 rows of the two quals together. */
START_TEST(the_measured_rows_overrule_the_statistics)
{
	Demand demand = demand_of("shop= day=", 1);

	demand.scan.counts.rows_passed = demand.scan.counts.rows_wanted = demand.scan.counts.rows_kept =
		1000;
	demand_calibrate(&demand);
	ck_assert_double_eq_tol(pages(&demand, "shop day", MODE_ANY), 1000, 100);
}

START_TEST(a_qual_without_statistics_gets_its_measured_share)
{
	Demand demand = demand_of("user=", 1);

	demand.scan.quals->selectivity = -1;
	demand_calibrate(&demand);
	ck_assert_double_eq_tol(TABLE_ROWS * demand.scan.quals->selectivity, 20, 0.1);
}

/* The example's user has 20 rows, and that of a row taken at random 1,000. */
START_TEST(a_value_that_varies_is_expected_to_be_a_usual_one)
{
	Demand demand = demand_of("user= score=", 1);
	KeyStats skewed = *demand.scan.quals->key.stats;
	double for_the_example = pages(&demand, "user", MODE_ANY);

	skewed.usual_share = 1000 / TABLE_ROWS;
	skewed.top_share = 0.03;
	demand.scan.quals->key.stats = &skewed;
	demand_calibrate(&demand);
	ck_assert_double_eq(pages(&demand, "user", MODE_ANY), for_the_example);
	demand.scan.quals->varied = true;
	demand_calibrate(&demand);
	ck_assert_double_gt(pages(&demand, "user", MODE_ANY), 10 * for_the_example);
}

/* Usual users would have let 10 rows a call through, and a fifth of a row passed. */
START_TEST(unless_the_rows_that_passed_say_otherwise)
{
	Demand demand = demand_of("user= shop=", 1000);
	KeyStats skewed = *demand.scan.quals->key.stats;

	skewed.usual_share = 1000 / TABLE_ROWS;
	demand.scan.quals->key.stats = &skewed;
	demand.scan.quals->varied = true;
	demand.scan.counts.rows_passed = 200;
	demand_calibrate(&demand);
	ck_assert_double_eq_tol(TABLE_ROWS * demand.scan.quals->selectivity, 20, 0.1);
}

/* The join's one row would find its partner at once, but only a nested loop asks that way. */
START_TEST(a_join_counts_only_in_a_plan_that_searches_by_it)
{
	Demand demand = demand_of("day= id=", 1);

	demand.scan.quals[1].join = 1;
	demand.scan.quals[1].source = SOURCE_JOIN;
	demand.scan.counts.rows_passed = 1000;
	demand.scan.counts.probes[0] = demand.scan.counts.matches[0] = 1;
	demand_calibrate(&demand);
	ck_assert_double_lt(pages(&demand, "day id", MODE_INDEX | MODE_JOINED), 10);
	ck_assert_double_gt(pages(&demand, "day id", MODE_INDEX), 20);
}

/* A day's 1,000 rows fill 20 pages, or 200 if nine nulls lie between each two. */
START_TEST(equal_values_that_lie_together_share_pages)
{
	Demand demand = demand_of("day=", 1);
	KeyStats stats = *demand.scan.quals->key.stats;

	demand.scan.quals->key.stats = &stats;
	stats.together = 0.999;
	ck_assert_double_eq_tol(pages(&demand, "day", MODE_ANY), 25, 5);
	stats.null_share = 0.9;
	ck_assert_double_eq_tol(pages(&demand, "day", MODE_ANY), 205, 5);
}

/* The example's bound keeps a hundredth of the rows; the executions averaged a fifth. */
START_TEST(a_moving_bound_explains_more_rows_than_the_examples)
{
	Demand demand = demand_of("shop= day<", 1);
	Qual *range = &demand.scan.quals[1];

	range->varied = true;
	demand.scan.counts.rows_passed *= 20;
	demand_calibrate(&demand);
	ck_assert_double_eq_tol(range->selectivity, 0.2, 0.001);
}

/* A nested loop ran the scan for each of 1,000 rows, though its own qual keeps one row in all. */
START_TEST(a_join_can_be_turned_round)
{
	Demand demand = demand_of("score= shop=", 1);

	demand.scan.quals[1].source = SOURCE_JOIN;
	demand.scan.counts.loops = demand.scan.counts.finished = 1000;
	demand_calibrate(&demand);
	ck_assert_double_lt(pages(&demand, "score", MODE_ANY), 20);
}

void
add_predict_tests(TCase *tests)
{
	ADD_CASES(tests, pages_are_within_half, cases);
	tcase_add_test(tests, an_index_with_no_way_in_is_of_no_use);
	tcase_add_test(tests, pages_grow_with_calls);
	tcase_add_test(tests, the_wrong_order_walks_the_index);
	tcase_add_test(tests, a_bitmap_gives_no_order);
	tcase_add_test(tests, covering_needs_the_visibility_map);
	tcase_add_test(tests, the_measured_rows_overrule_the_statistics);
	tcase_add_test(tests, a_qual_without_statistics_gets_its_measured_share);
	tcase_add_test(tests, unless_the_rows_that_passed_say_otherwise);
	tcase_add_test(tests, a_join_counts_only_in_a_plan_that_searches_by_it);
	tcase_add_test(tests, equal_values_that_lie_together_share_pages);
	tcase_add_test(tests, a_moving_bound_explains_more_rows_than_the_examples);
	tcase_add_test(tests, a_join_can_be_turned_round);
	tcase_add_test(tests, a_value_that_varies_is_expected_to_be_a_usual_one);
}
