/* The shortlist for one demand. */
#include "unit.h"
#include "search/candidates/candidates.h"
#include "search/predict.h"
#include "search/selectivity.h"

static int
shortlist(Table table, Demand demand, IndexDef **found)
{
	add_demand(&table, demand);
	return demand_candidates(&table, &table.demands[table.ndemands - 1], WHOLE_SCAN, found);
}

static const char *
best_on(Table table, Demand demand)
{
	IndexDef *found;

	return shortlist(table, demand, &found) > 0 ? index_words(found) : "";
}

/* A scan, the method that has classes for its B-tree operators too, and its best index. */
static const char *const cases[][3] = {
	{"day<", "brin", "day"},
	{"id=", "brin", "id"},
	{"id< order id limit 10", "brin", "id"},
	{"body=", "hash", "hash body"},
	{"email=", "hash", "email"},
	{"place@ shop=", NULL, "gist place"},
	{"place@ shop=", "gist", "gist shop place"},
	{"shop=", "gist", "shop"},
	{"nearest place@ limit 10", NULL, "gist place"},
	{"shop= nearest place@ limit 10", "gist", "gist shop place"},
	{"rare. nearest place@ limit 10", NULL, "gist place where rare."},
	{"stage<c order score limit 10", NULL, "score where stage<c"},
	{"reads shop", NULL, "shop"},
	{"group shop reads shop score", NULL, "shop include score"},
	{"group shop state reads shop state", NULL, "shop state"},
	{"state= reads shop", NULL, "state shop"},
	{"day~ reads day", NULL, "day"},
	{"reads body", NULL, ""},
	{"reads shop score day city user", NULL, ""},
};

START_TEST(the_best_candidate)
{
	Demand demand = demand_of(cases[_i][0], 1);

	if (cases[_i][1] != NULL)
		add_class(&demand.scan, cases[_i][1]);
	ck_assert_str_eq(best_on(empty_table(), demand), cases[_i][2]);
}

START_TEST(a_narrow_copy_needs_the_visibility_map)
{
	Demand demand = demand_of("reads shop", 1);
	IndexDef index = index_of("shop");

	demand.visible = 0;
	ck_assert_double_gt(predict(&demand, &index, WHOLE_SCAN, MODE_ANY).pages, TABLE_PAGES);
}

START_TEST(page_ranges_are_for_wide_windows_on_a_table_that_only_grows)
{
	Table table = empty_table();
	Demand demand = demand_of("id<", 1);

	add_class(&demand.scan, "brin");
	demand.scan.quals->selectivity = 0.05;
	demand.scan.counts.rows_passed = 50000;
	demand_calibrate(&demand);
	table.writes = &(TableNote){.inserted = 1000};
	ck_assert_str_eq(best_on(table, demand), "brin id");
	table.writes = &(TableNote){.inserted = 1000, .updated = 100};
	ck_assert_str_eq(best_on(table, demand), "id");
}

START_TEST(a_key_with_one_value_never_leads)
{
	Table table = empty_table();
	IndexDef *found;

	APPEND(table.indexes, table.nindexes) = index_of("firm");

	int count = shortlist(table, demand_of("firm= user= order score limit 5", 1), &found);

	ck_assert_int_gt(count, 1);
	for (int i = 0; i < count; i++)
		ck_assert_str_ne(found[i].keys->name, "firm");
}

/* Another search may have another state.  The same search with another shows that it varies. */
START_TEST(a_state_is_a_predicate_unless_the_same_search_has_another)
{
	Table table = empty_table();
	Demand waiting = demand_of("state=a order score limit 1", 1);

	add_demand(&table, demand_of("state=b day<", 1));
	ck_assert_str_eq(best_on(table, waiting), "score where state=a");
	add_demand(&table, demand_of("state=b order score limit 1", 1));
	ck_assert_str_eq(best_on(table, waiting), "state score");
}

/* Most rows are in the state, but without its column the index deduplicates. */
START_TEST(a_dominant_state_is_a_predicate_where_that_shrinks_the_index)
{
	Demand demand = demand_of("state=a shop= reads shop", 1);
	KeyStats padded = *demand.scan.quals->key.stats;

	padded.deduplicates = false;
	demand.scan.quals->key.stats = demand.column_keys[1].stats = &padded;
	demand.scan.quals->selectivity = 0.7;
	demand.scan.counts.rows_passed = 7000;
	demand_calibrate(&demand);
	ck_assert_str_eq(best_on(empty_table(), demand), "shop where state=a");
}

void
add_candidates_tests(TCase *tests)
{
	ADD_CASES(tests, the_best_candidate, cases);
	tcase_add_test(tests, a_narrow_copy_needs_the_visibility_map);
	tcase_add_test(tests, page_ranges_are_for_wide_windows_on_a_table_that_only_grows);
	tcase_add_test(tests, a_key_with_one_value_never_leads);
	tcase_add_test(tests, a_state_is_a_predicate_unless_the_same_search_has_another);
	tcase_add_test(tests, a_dominant_state_is_a_predicate_where_that_shrinks_the_index);
}
