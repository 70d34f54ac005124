/* The pages that a scan would touch through an index. */
#include <math.h>

#include "unit.h"
#include "search/selectivity.h"
#include "search/predict.h"
#include "search/index_cost.h"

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

/* A nested loop ran the scan for each of 1,000 rows, though its own qual keeps one row in all. */
START_TEST(a_join_can_be_turned_round)
{
	Demand demand = demand_of("score= shop=", 1);

	demand.scan.quals[1].source = SOURCE_JOIN;
	demand.scan.counts.loops = demand.scan.counts.finished = 1000;
	demand_calibrate(&demand);
	ck_assert_double_lt(pages(&demand, "score", MODE_ANY), 20);
}

/* Half of the rows lie before the cursor, and the walk fetches them all. */
START_TEST(a_cursor_written_with_or_is_a_filter)
{
	Demand forwards = demand_of("0|score> 1|score= 1|id> order score id limit 20", 1);
	Demand backwards = demand_of("0|score> 1|score= 1|id> order -score -id limit 20", 1);

	forwards.scan.quals->selectivity = backwards.scan.quals->selectivity = 0.5;
	ck_assert_double_ge(pages(&forwards, "score id", MODE_ANY), TABLE_ROWS / 2);
	ck_assert_double_lt(pages(&backwards, "score id", MODE_ANY), TABLE_PAGES / 2);
}

/* (shop, score) between two pairs keeps 100 rows, of a shop's 10,000. */
START_TEST(a_row_comparison_needs_its_later_keys)
{
	Demand demand = demand_of("shop>", 1);
	IndexDef later = index_of("score");

	demand.scan.quals->nlater_keys = 1;
	demand.scan.quals->later_keys = later.keys;
	demand.scan.counts.rows_passed = 100;
	demand_calibrate(&demand);
	ck_assert_double_lt(pages(&demand, "shop score", MODE_ANY), 150);
	ck_assert_double_gt(pages(&demand, "shop", MODE_ANY), 5000);
}

/* The statistics expect 20 rows of the user, and none in the state.  But 10 passed. */
START_TEST(a_value_that_the_statistics_lack_gets_its_measured_share)
{
	Demand demand = demand_of("state=a user=", 1);

	demand.scan.quals->selectivity = 0;
	demand.scan.counts.rows_passed = 10;
	demand_calibrate(&demand);
	ck_assert_double_eq_tol(demand.scan.quals->selectivity, 0.5, 0.01);
}

START_TEST(an_unknown_method_is_of_no_use)
{
	Demand demand = demand_of("user=", 1);
	IndexDef index = index_of("user");

	index.method = "hash";
	ck_assert_double_lt(predict(&demand, &index, WHOLE_SCAN, MODE_ANY).pages, 30);
	index.method = "bloom";
	ck_assert(isinf(predict(&demand, &index, WHOLE_SCAN, MODE_ANY).pages));
}

/* A hundredth of the rows is 200 pages, and one range more, if the table is in their order. */
START_TEST(page_ranges_need_the_tables_order)
{
	Demand demand = demand_of("id<", 1);
	KeyStats stats = *demand.scan.quals->key.stats;
	IndexDef index = index_of("id");

	index.method = "brin";
	demand.scan.quals->key.stats = &stats;
	ck_assert_double_eq_tol(predict(&demand, &index, WHOLE_SCAN, MODE_ANY).pages, 200 + 128, 10);
	stats.correlation = 0.99;
	ck_assert_double_ge(predict(&demand, &index, WHOLE_SCAN, MODE_ANY).pages, TABLE_PAGES);
}

/* The worked example of docs/cost-model.md. */
static const struct
{
	const char *index;
	double pages;
	double work;
	double index_pages;
} example[] = {{"batch id", 3, 3, 553}, {"batch", 105, 305, 171}, {"id batch", 616, 806, 553}};

START_TEST(the_documented_example)
{
	Demand demand = demand_of("batch= order id limit 3", 1);
	Table table = {.rows = 200000, .sample_rows = 200000, .pages = 1870, .partitions = 1};
	IndexDef index = index_of(example[_i].index);
	KeyStats batch = *demand.scan.quals->key.stats;

	batch.distinct = 21;
	batch.top_share = demand.scan.quals->selectivity = 0.05;
	demand.scan.quals->key.stats = &batch;
	for (Key *key = index.keys; key < index.keys + index.nkeys; key++)
		if (key_same(key, &demand.scan.quals->key))
			key->stats = &batch;
	demand.rows = table.rows;
	demand.pages = table.pages;
	demand.scan.type = SCAN_INDEX;
	demand.scan.counts = (ScanCounts){
		.calls = 1, .loops = 1, .rows_read = 190002, .rows_passed = 3, .rows_wanted = 3};
	demand_calibrate(&demand);

	Prediction prediction = predict(&demand, &index, WHOLE_SCAN, MODE_ANY);

	ck_assert_double_eq_tol(prediction.pages, example[_i].pages, 1);
	ck_assert_double_eq_tol(prediction_work(prediction), example[_i].work, 1);
	ck_assert_double_eq(index_bytes(&table, &index) / PAGE_BYTES, example[_i].index_pages);
}

void
add_predict_tests(TCase *tests)
{
	ADD_CASES(tests, pages_are_within_half, cases);
	tcase_add_test(tests, an_index_with_no_way_in_is_of_no_use);
	tcase_add_test(tests, a_cursor_written_with_or_is_a_filter);
	tcase_add_test(tests, a_row_comparison_needs_its_later_keys);
	tcase_add_test(tests, a_value_that_the_statistics_lack_gets_its_measured_share);
	tcase_add_test(tests, an_unknown_method_is_of_no_use);
	tcase_add_test(tests, page_ranges_need_the_tables_order);
	ADD_CASES(tests, the_documented_example, example);
	tcase_add_test(tests, pages_grow_with_calls);
	tcase_add_test(tests, the_wrong_order_walks_the_index);
	tcase_add_test(tests, a_bitmap_gives_no_order);
	tcase_add_test(tests, covering_needs_the_visibility_map);
	tcase_add_test(tests, the_measured_rows_overrule_the_statistics);
	tcase_add_test(tests, a_qual_without_statistics_gets_its_measured_share);
	tcase_add_test(tests, unless_the_rows_that_passed_say_otherwise);
	tcase_add_test(tests, a_join_counts_only_in_a_plan_that_searches_by_it);
	tcase_add_test(tests, equal_values_that_lie_together_share_pages);
	tcase_add_test(tests, a_join_can_be_turned_round);
	tcase_add_test(tests, a_value_that_varies_is_expected_to_be_a_usual_one);
}
