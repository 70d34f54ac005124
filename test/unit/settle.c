/* How the choice is revised by a planner whose answers are scripted. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "unit.h"
#include "search/plans.h"
#include "search/selectivity.h"
#include "search/services.h"
#include "search/settle.h"

#define MAX_STATEMENTS 2

/* A plan that the planner takes if it is shown the index, and the pages of one call. */
typedef struct Liking
{
	const char *index;
	double pages;
} Liking;

typedef struct Script
{
	const char *scan;
	int calls;
	Liking likings[3];  /* in the planner's order of preference */
	double pages_today; /* if it wastes nothing; 0 for a sequential scan */
	bool unplannable;
	bool only_at_lower_cost;
	double rival_cost; /* if set, it takes an index only to avoid a sort, which costs 1 */
} Script;

static const Script *scripts;
static StatementInfo statements[MAX_STATEMENTS];
static const char *unbuildable;

static bool
can_build(Candidate *candidate)
{
	if (unbuildable != NULL && strcmp(index_words(&candidate->index), unbuildable) == 0)
		candidate->excluded = EXCLUDED_UNBUILDABLE;
	return candidate->excluded != EXCLUDED_UNBUILDABLE;
}

static void
follow_script(StatementInfo *info, Planned *planned, bool takes_indexes)
{
	const Script *script = &scripts[info - statements];
	const Demand *demand = demand_at(info->demands);

	info->before = (Price){(double) demand->scan.counts.pages, demand->measured};
	info->joins_known = true;
	planned->price = info->before;
	for (int u = 0; u < planned->nuses; u++)
		planned->uses[u].table_scanned = planned->uses[u].provable = true;
	for (const Liking *liking = script->likings; takes_indexes && liking->index != NULL; liking++)
		for (CandidateUse *use = planned->uses; use < planned->uses + planned->nuses; use++)
			if (strcmp(index_words(&use->candidate->index), liking->index) == 0)
			{
				use->used = true;
				planned->price = use->price =
					(Price){script->calls * liking->pages, script->calls * liking->pages};
				return;
			}
}

static bool
plan(StatementInfo *info, Planned *planned)
{
	const Script *script = &scripts[info - statements];

	if (script->unplannable)
		info->unplanned = "it is scripted so";
	else
		follow_script(info, planned, !script->only_at_lower_cost && script->rival_cost == 0);
	planned->cost = 1;
	return !script->unplannable;
}

static bool
plan_at_lower_cost(StatementInfo *info, Planned *planned)
{
	follow_script(info, planned, true);
	return true;
}

static bool
plan_without_sort(StatementInfo *info, Planned *planned)
{
	follow_script(info, planned, true);
	planned->cost = scripts[info - statements].rival_cost;
	return planned->cost > 0;
}

static void
add_statement(Table *table, const Script *script, StatementInfo *info)
{
	Demand demand = demand_of(script->scan, script->calls);
	Statement *statement = NEW_ARRAY(Statement, 1);
	Record *record = NEW_ARRAY(Record, 1);

	if (script->pages_today > 0)
	{
		demand.scan.type = SCAN_INDEX;
		demand.scan.counts.pages = demand.scan.counts.rows_read = demand.scan.counts.rows_passed =
			(int64_t) script->pages_today * script->calls;
		demand_calibrate(&demand);
	}
	APPEND(statement->scans, statement->nscans) = demand.scan;
	*record = (Record){.calls = script->calls, .statement = statement};
	*info = (StatementInfo){.record = record};
	demand.statement = info;
	add_demand(table, demand);
}

static Table *
settled(const Script *given, Limits limits)
{
	Table *table = NEW_ARRAY(Table, 1);
	int count = 0;

	*table = empty_table();
	for (scripts = given; count < MAX_STATEMENTS && scripts[count].scan != NULL; count++)
		add_statement(table, &scripts[count], &statements[count]);
	table_prepare(table);
	for (int d = 0; d < table->ndemands; d++)
	{
		StatementInfo *info = table->demands[d].statement;

		APPEND(info->demands, info->ndemands) = (DemandRef){table, d};
	}
	settle_choice(table, 1, limits,
				  &(Planner){can_build, plan, plan_at_lower_cost, plan_without_sort});
	return table;
}

#define FIRST_TEN "day= order score limit 10"
#define LURED "user= order score limit 10"

static const Limits no_limits = {INT_MAX, INFINITY};

static const struct
{
	Script scripts[MAX_STATEMENTS];
	const char *chosen;
} workloads[] = {
	/* The plan bears the prediction out, or the planner will not have the index. */
	{{{FIRST_TEN, 1, {{"day score", 14}, {"day", 1000}}}}, "day score"},
	{{{FIRST_TEN, 1, {{"day", 1000}}}}, "day"},
	{{{FIRST_TEN, 1}}, ""},

	/* The planner takes it, but for a plan that is poor, or worse than today's. */
	{{{FIRST_TEN, 1, {{"day score", 18000}, {"day", 1000}}}}, "day"},
	{{{"user=", 1, {{"user", 90000}}}}, ""},

	/* Another chosen index does better for a statement than was predicted, or no better. */
	{{{"day= order score limit 10", 10, {{"day score", 14}}},
	  {"day= order user limit 10", 10, {{"day user", 14}, {"day score", 20}}}},
	 "day score"},
	{{{"day= order score limit 10", 10, {{"day score", 14}}},
	  {"day= order user limit 10", 10, {{"day user", 14}, {"day score", 1000}}}},
	 "day score; day user"},

	/* Without a plan, only a gain beyond doubt counts. */
	{{{"user=", 1, .unplannable = true}}, "user"},
	{{{"shop=", 1, .unplannable = true}}, "shop"},

	/* The planner passes over a harmful index by a hair, or by far. */
	{{{"order score limit 10", 1, {{"score", 14}}},
	  {LURED, 1, {{"score", 50000}}, 25, .rival_cost = 1.05}},
	 ""},
	{{{"order score limit 10", 1, {{"score", 14}}},
	  {LURED, 1, {{"score", 50000}}, 25, .rival_cost = 2}},
	 "score"},

	/* An index for one statement lures another.  That is weighed, or a companion cures it. */
	{{{"order score limit 10", 1, {{"score", 14}}}, {LURED, 1, {{"score", 50000}}, 25}}, ""},
	{{{"order score limit 10", 100, {{"score", 14}}}, {LURED, 1, {{"score", 50000}}, 25}}, "score"},
	{{{"order score limit 10", 1, {{"score", 14}}},
	  {LURED, 1, {{"user score", 14}, {"score", 50000}}, 25}},
	 "score; user score"},
};

START_TEST(the_plans_price_decides)
{
	ck_assert_str_eq(chosen_words(settled(workloads[_i].scripts, no_limits)), workloads[_i].chosen);
}

START_TEST(the_next_candidate_replaces_one_that_cannot_be_built)
{
	unbuildable = "day score";
	ck_assert_str_eq(chosen_words(settled(workloads[0].scripts, no_limits)), "day");
}

START_TEST(an_index_that_needs_a_setting_is_marked)
{
	const Script refused[MAX_STATEMENTS] = {
		{"user=", 1, {{"user", 24}}, .only_at_lower_cost = true}};
	const Table *table = settled(refused, no_limits);

	ck_assert_str_eq(chosen_words(table), "user");
	ck_assert_int_eq(table->candidates->services->answer, ANSWER_USED_AT_LOWER_COST);
}

START_TEST(an_index_saves_only_what_the_others_would_not)
{
	const Script two[MAX_STATEMENTS] = {
		{"day= order score limit 10", 10, {{"day score", 14}}},
		{"day= order user limit 10", 10, {{"day user", 14}, {"day score", 1000}}}};

	settled(two, no_limits);
	ck_assert_double_eq(first_used(statements[1].plan)->saves.pages, 10 * (1000 - 14));
}

START_TEST(the_budget_goes_to_an_index_that_the_planner_takes)
{
	const Script two[MAX_STATEMENTS] = {{"user=", 10}, {"score=", 1, {{"score", 4}}}};

	ck_assert_str_eq(chosen_words(settled(two, (Limits){1, INFINITY})), "score");
}

START_TEST(a_culprit_is_not_bought_without_its_companion)
{
	const Script *cured = workloads[LENGTH(workloads) - 1].scripts;

	ck_assert_str_eq(chosen_words(settled(cured, (Limits){1, INFINITY})), "");
}

/* The work that is left of a join of two wasteful scans, by an index on the first table. */
static double left_of_join;

/* How many candidates the first plan of that join was shown; -1 before it. */
static int shown_first = -1;

static bool
plan_join(StatementInfo *info, Planned *planned)
{
	double work = demand_at(&info->demands[0])->measured + demand_at(&info->demands[1])->measured;

	if (shown_first < 0)
		shown_first = planned->nuses;
	info->joins_known = true;
	planned->price = info->before = (Price){work, work};
	for (CandidateUse *use = planned->uses; use < planned->uses + planned->nuses; use++)
	{
		use->table_scanned = use->provable = true;
		use->used = use->candidate->table == info->demands[0].table;
		if (use->used)
		{
			use->price = (Price){24, 24};
			planned->price = (Price){24 + left_of_join, 24 + left_of_join};
		}
	}
	return true;
}

/* The second scan stays as it was, or the join is turned round and it goes too. */
START_TEST(one_tables_gain_earns_no_index_on_another)
{
	Table tables[] = {empty_table(), empty_table()};
	StatementInfo info;

	add_statement(&tables[0], &(Script){"user=", 1}, &info);
	add_statement(&tables[1], &(Script){"score=", 1}, &info);
	for (int t = 0; t < LENGTH(tables); t++)
	{
		table_prepare(&tables[t]);
		APPEND(info.demands, info.ndemands) = (DemandRef){&tables[t], 0};
	}
	info.record->statement->pages =
		tables[0].demands->scan.counts.pages + tables[1].demands->scan.counts.pages;
	left_of_join = _i == 0 ? tables[1].demands->measured : 0;
	settle_choice(tables, LENGTH(tables), no_limits,
				  &(Planner){can_build, plan_join, plan_join, plan_join});
	ck_assert_str_eq(chosen_words(&tables[0]), "user");
	ck_assert_str_eq(chosen_words(&tables[1]), "");

	/* Its baseline came first, so no plan was made only to learn what it joins. */
	ck_assert_int_eq(shown_first, 0);
}

void
add_settle_tests(TCase *tests)
{
	ADD_CASES(tests, the_plans_price_decides, workloads);
	tcase_add_test(tests, the_next_candidate_replaces_one_that_cannot_be_built);
	tcase_add_test(tests, an_index_that_needs_a_setting_is_marked);
	tcase_add_test(tests, an_index_saves_only_what_the_others_would_not);
	tcase_add_loop_test(tests, one_tables_gain_earns_no_index_on_another, 0, 2);
	tcase_add_test(tests, the_budget_goes_to_an_index_that_the_planner_takes);
	tcase_add_test(tests, a_culprit_is_not_bought_without_its_companion);
}
