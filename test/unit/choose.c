/* The indexes chosen for small workloads whose answer is known. */
#include <limits.h>
#include <math.h>

#include "unit.h"
#include "search/selectivity.h"
#include "search/services.h"
#include "search/choose.h"

#define MEGABYTE (1024.0 * 1024)

static const Limits no_limits = {INT_MAX, INFINITY};

static const char *
choice(Table *table, Limits limits)
{
	table_prepare(table);
	choose_indexes(table, 1, limits);
	return chosen_words(table);
}

static const struct
{
	const char *scans[3];
	const char *chosen;
} workloads[] = {
	{{"user="}, "user"},
	{{"day< shop="}, "shop day"},
	{{"shop= order -score limit 10"}, "shop score"},
	{{"order shop -score limit 10"}, "shop -score"},
	{{"score= shop="}, "score"},
	{{"tags@"}, "gin tags"},
	{{"rare. order score limit 10"}, "score where rare."},
	{{"state=a order score limit 10"}, "score where state=a"},
	{{"state= order score limit 10"}, "state score"},
	{{"state=a order score limit 10", "state=b order score limit 10"}, "state score"},
	{{"day= reads score"}, "day include score"},
	{{"day= reads city shop", "day= shop="}, "day shop include city"},
	{{"0|user= 1|score="}, "score; user"},
	{{"user=", "score="}, "score; user"},
	{{"city=", "city= day="}, "city day"},
	{{"city=", "city= day=", "city= day= order score limit 1"}, "city day"},
	{{"state="}, ""},
	{{"user~"}, ""},
	{{"body="}, ""},
	{{"0|user= 1|score~"}, ""},
};

START_TEST(the_choice_is_an_experts)
{
	Table table = empty_table();

	for (int i = 0; i < LENGTH(workloads[_i].scans) && workloads[_i].scans[i] != NULL; i++)
		add_demand(&table, demand_of(workloads[_i].scans[i], 1));
	ck_assert_str_eq(choice(&table, no_limits), workloads[_i].chosen);
}

START_TEST(the_tenant_key_stays_in_front)
{
	Table table = empty_table();

	APPEND(table.indexes, table.nindexes) = index_of("shop id");
	add_demand(&table, demand_of("user= shop=", 1));
	ck_assert_str_eq(choice(&table, no_limits), "shop user");
}

START_TEST(an_index_built_since_ends_the_advice)
{
	Table table = empty_table();

	add_demand(&table, demand_of("user=", 1));
	APPEND(table.indexes, table.nindexes) = index_of("user day");
	ck_assert_str_eq(choice(&table, no_limits), "");
	ck_assert_ptr_eq(table.demands->built, table.indexes);
}

START_TEST(an_index_that_the_planner_ignored_is_not_advised_again)
{
	Table table = empty_table();

	APPEND(table.indexes, table.nindexes) = index_of("batch id");
	add_demand(&table, demand_of("batch= order id limit 50", 1));
	ck_assert_str_eq(choice(&table, no_limits), "");
	ck_assert_ptr_eq(table.demands->ignored, table.indexes);
}

/* The second statement's other pages dwarf what the first would lose with the smaller index. */
START_TEST(no_statement_pays_dearly_for_a_smaller_index)
{
	Table table = empty_table();
	Demand heavy = demand_of("day=", 1);

	heavy.other_pages = TABLE_PAGES;
	add_demand(&table, demand_of("day= order score limit 10", 1));
	add_demand(&table, heavy);
	ck_assert_str_eq(choice(&table, no_limits), "day score");
}

/* Its other way in needs another order of joins, which the planner may never take. */
START_TEST(an_index_for_a_join_does_not_silence_the_scans_own_quals)
{
	Table table = empty_table();
	Demand demand = demand_of("day=", 1);

	APPEND(table.indexes, table.nindexes) = index_of("id");
	demand.scan.quals = scan_of("day= id=").quals;
	demand.scan.nquals = 2;
	demand.scan.quals[1].join = 1;
	demand.scan.quals[1].source = SOURCE_JOIN;
	demand.scan.counts.probes[0] = demand.scan.counts.matches[0] = 1;
	demand_calibrate(&demand);
	add_demand(&table, demand);
	table_prepare(&table);
	ck_assert_ptr_null(table.demands->ignored);
	ck_assert(table.demands->has_candidates);
}

/* Six keys of order give more candidates than are kept for one first key. */
START_TEST(a_candidate_without_the_order_is_always_kept)
{
	Table table = empty_table();
	bool found = false;

	add_demand(&table, demand_of("shop= state= order day city user batch score id limit 10", 1));
	table_prepare(&table);
	for (int c = 0; c < table.ncandidates; c++)
		found |= !index_reads(&table.candidates[c].index, "day");
	ck_assert(found);
}

/* The indexes take about 48, 21 and 7 MB. */
static const struct
{
	Limits limits;
	const char *chosen;
} budgets[] = {
	{{3, INFINITY}, "email; score; user"},
	{{2, INFINITY}, "email; score"},
	{{1, INFINITY}, "email"},
	{{0, INFINITY}, ""},
	{{INT_MAX, 50 * MEGABYTE}, "score; user"},
	{{INT_MAX, 25 * MEGABYTE}, "score"},
	{{INT_MAX, 10 * MEGABYTE}, "user"},
	{{INT_MAX, 1 * MEGABYTE}, ""},
	{{1, 40 * MEGABYTE}, "score"},
};

START_TEST(a_budget_buys_the_most_benefit)
{
	Table table = empty_table();

	add_demand(&table, demand_of("email=", 10));
	add_demand(&table, demand_of("score=", 8));
	add_demand(&table, demand_of("user=", 5));
	ck_assert_str_eq(choice(&table, budgets[_i].limits), budgets[_i].chosen);
}

START_TEST(half_of_an_or_is_not_bought)
{
	Table table = empty_table();

	add_demand(&table, demand_of("0|user= 1|score=", 1));
	ck_assert_str_eq(choice(&table, (Limits){1, INFINITY}), "");
}

START_TEST(writes_can_outweigh_reads)
{
	Table table = empty_table();
	ColumnWrites score = {"score", 1000000};
	TableNote writes = {.updated = score.updated, .ncolumns = 1, .columns = &score};

	table.writes = &writes;
	add_demand(&table, demand_of("score=", 1));
	add_demand(&table, demand_of("day= order score limit 10", 1));
	ck_assert_str_eq(choice(&table, no_limits), "day");
}

/* One index on all states serves both, but every insert would pay for it. */
START_TEST(a_busy_table_gets_partial_indexes)
{
	for (int inserted = 0; inserted <= 10000; inserted += 10000)
	{
		Table table = empty_table();

		table.writes = &(TableNote){.inserted = inserted};
		add_demand(&table, demand_of("stage=a", 1));
		add_demand(&table, demand_of("stage=b city<", 1));
		ck_assert_str_eq(choice(&table, no_limits),
						 inserted ? "city where stage=b; stage where stage=a" : "stage city");
	}
}

void
add_choose_tests(TCase *tests)
{
	ADD_CASES(tests, the_choice_is_an_experts, workloads);
	tcase_add_test(tests, the_tenant_key_stays_in_front);
	tcase_add_test(tests, an_index_built_since_ends_the_advice);
	tcase_add_test(tests, an_index_that_the_planner_ignored_is_not_advised_again);
	tcase_add_test(tests, no_statement_pays_dearly_for_a_smaller_index);
	tcase_add_test(tests, an_index_for_a_join_does_not_silence_the_scans_own_quals);
	tcase_add_test(tests, a_candidate_without_the_order_is_always_kept);
	ADD_CASES(tests, a_budget_buys_the_most_benefit, budgets);
	tcase_add_test(tests, half_of_an_or_is_not_bought);
	tcase_add_test(tests, writes_can_outweigh_reads);
	tcase_add_test(tests, a_busy_table_gets_partial_indexes);
}
