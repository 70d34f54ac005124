/* What holds for the set chosen from any workload.  A failure names its seed. */
#include <limits.h>
#include <math.h>

#include "search/changes.h"
#include "unit.h"
#include "search/outcome.h"
#include "search/index_cost.h"
#include "search/services.h"
#include "search/choose.h"

#define SEEDS 100
#define TABLES 3
#define MOST_DEMANDS 12

#define PICK(seed, array) (array)[random_below((seed), LENGTH(array))]

typedef struct Workload
{
	Table tables[TABLES];
	Limits limits;
} Workload;

static const char *
random_scan(uint64_t *seed)
{
	static const char *const quals[] = {"user=",    "shop=",  "city=",   "day=",     "batch=",
										"email=",   "state=", "state=a", "state:ab", "state!c",
										"shop:abc", "day<",   "score<",  "id<",      "rare.",
										"city?",    "tags@",  "ratio~"};
	static const char *const or_clauses[] = {"", "", "", "", "0|user= 1|score=", "0|day= 1|email="};
	static const char *const orders[] = {
		"", "", "", "order score limit 10", "order -id limit 50", "order day -score limit 1"};
	static const char *const reads[] = {"", "", "reads score", "reads id day"};
	const char *words = PICK(seed, or_clauses);

	for (int n = random_below(seed, 3); n >= 0; n--)
		words = format("%s %s", words, PICK(seed, quals));
	words = format("%s %s", words, PICK(seed, orders));
	return format("%s %s", words, PICK(seed, reads));
}

static Table
random_table(uint64_t *seed)
{
	static const char *const existing[] = {"id", "shop id", "user", "day score"};
	static const int calls[] = {1, 1, 1, 7, 100, 5000};
	Table table = empty_table();
	TableNote *writes = NEW_ARRAY(TableNote, 1);

	APPEND(table.indexes, table.nindexes) = index_of(PICK(seed, existing));
	writes->inserted = random_below(seed, 2) * INT64_C(20000);
	writes->updated = random_below(seed, 2) * INT64_C(100000);
	APPEND(writes->columns, writes->ncolumns) = (ColumnWrites){"score", writes->updated};
	table.writes = writes;
	for (int n = random_below(seed, MOST_DEMANDS); n >= 0; n--)
	{
		const char *scan = random_scan(seed);
		Demand demand = demand_of(scan, PICK(seed, calls));

		/* A statement can have several scans. */
		demand.statement_id = random_below(seed, 2 * MOST_DEMANDS);
		add_demand(&table, demand);
	}
	return table;
}

/* Chooses for the seed's workload, with its demands in the order that the second seed gives. */
static Workload
solve(uint64_t seed, uint64_t order)
{
	Workload workload = {.limits = {INT_MAX, INFINITY}};

	if (random_below(&seed, 2))
		workload.limits.indexes = random_below(&seed, 8);
	if (random_below(&seed, 2))
		workload.limits.bytes = 1e6 * random_below(&seed, 150);
	for (Table *table = workload.tables; table < workload.tables + TABLES; table++)
	{
		*table = random_table(&seed);
		for (int d = 1; d < table->ndemands; d++)
		{
			Demand *other = &table->demands[random_below(&order, d + 1)];
			Demand moved = *other;

			*other = table->demands[d];
			table->demands[d] = moved;
		}
		table_prepare(table);
	}
	choose_indexes(workload.tables, TABLES, workload.limits);
	return workload;
}

/* Calls the check for every index chosen in every workload. */
static void
check_each_chosen(void (*check)(int seed, const Table *table, const Candidate *chosen))
{
	int checked = 0;

	for (int seed = 1; seed <= SEEDS; seed++)
	{
		Workload workload = solve(seed, 0);

		for (const Table *table = workload.tables; table < workload.tables + TABLES; table++)
			for (int c = 0; c < table->ncandidates; c++)
				if (table->candidates[c].chosen)
				{
					check(seed, table, &table->candidates[c]);
					checked++;
				}
	}
	ck_assert_int_gt(checked, SEEDS);
}

START_TEST(the_set_is_within_its_budget)
{
	int full = 0;

	for (int seed = 1; seed <= SEEDS; seed++)
	{
		Workload workload = solve(seed, 0);
		Limits used = {0};

		for (const Table *table = workload.tables; table < workload.tables + TABLES; table++)
			for (int c = 0; c < table->ncandidates; c++)
				if (table->candidates[c].chosen)
				{
					used.indexes++;
					used.bytes += index_bytes(table, &table->candidates[c].index);
				}
		ck_assert_msg(used.indexes <= workload.limits.indexes &&
						  used.bytes <= workload.limits.bytes,
					  "seed %d: %d indexes of %.0f bytes", seed, used.indexes, used.bytes);
		full += used.indexes == workload.limits.indexes || used.bytes > 0.9 * workload.limits.bytes;
	}

	/* Budgets that never bind would prove nothing. */
	ck_assert_int_gt(full, SEEDS / 4);
}

static void
check_not_redundant(int seed, const Table *table, const Candidate *chosen)
{
	bool redundant = index_covers(table->indexes, &chosen->index);

	for (const Candidate *other = table->candidates; other < table->candidates + table->ncandidates;
		 other++)
		redundant |=
			other != chosen && other->chosen && index_covers(&other->index, &chosen->index);
	ck_assert_msg(!redundant, "seed %d: (%s) is redundant in %s", seed, index_words(&chosen->index),
				  chosen_words(table));
}

START_TEST(no_index_makes_another_redundant)
{
	check_each_chosen(check_not_redundant);
}

static void
check_serves(int seed, const Table *table, const Candidate *chosen)
{
	bool serves = false;

	for (int d = 0; d < table->ndemands; d++)
	{
		Outcome outcome = table_outcome(table, d);

		serves |= !outcome.by_arms && outcome.whole.candidate == chosen;
		for (int arm = 0; outcome.by_arms && arm < table->demands[d].narms; arm++)
			serves |= outcome.arms[arm].candidate == chosen;
	}
	ck_assert_msg(serves, "seed %d: (%s) serves nothing in %s", seed, index_words(&chosen->index),
				  chosen_words(table));
}

START_TEST(every_index_serves_a_demand)
{
	check_each_chosen(check_serves);
}

START_TEST(the_order_of_the_evidence_does_not_matter)
{
	for (int seed = 1; seed <= SEEDS; seed++)
	{
		Workload first = solve(seed, 0);
		Workload second = solve(seed, seed);

		for (int t = 0; t < TABLES; t++)
			ck_assert_str_eq(format("seed %d: %s", seed, chosen_words(&first.tables[t])),
							 format("seed %d: %s", seed, chosen_words(&second.tables[t])));
	}
}

/* With statements that touch other pages too, and a planner that declines a tenth of the uses. */
static Table
contested_table(uint64_t seed)
{
	Table table = random_table(&seed);

	for (Demand *demand = table.demands; demand < table.demands + table.ndemands; demand++)
		demand->other_pages = pow(10, random_below(&seed, 5)) * (double) demand->scan.counts.calls;
	table_prepare(&table);
	for (int c = 0; c < table.ncandidates; c++)
		for (int s = 0; s < table.candidates[c].nservices; s++)
			if (random_below(&seed, 10) == 0)
				table.candidates[c].services[s].answer = ANSWER_DECLINED;
	return table;
}

/* Steps that went round in a circle would stop at their bound, wherever that left them. */
START_TEST(the_search_ends_by_itself)
{
	const Budget unlimited = {.left = {INT_MAX, INFINITY}};

	for (int seed = 1; seed <= 3 * SEEDS; seed++)
	{
		Table table = contested_table(seed);
		Chooser chooser = chooser_of(&table);

		for (find_next_change(&chooser, &unlimited); chooser.next.priority > 0;
			 find_next_change(&chooser, &unlimited))
			chooser_step(&chooser);
		ck_assert_msg(chooser.steps_left > 0, "seed %d: stopped at %s", seed, chosen_words(&table));
	}
}

void
add_properties_tests(TCase *tests)
{
	tcase_add_test(tests, the_set_is_within_its_budget);
	tcase_add_test(tests, no_index_makes_another_redundant);
	tcase_add_test(tests, every_index_serves_a_demand);
	tcase_add_test(tests, the_search_ends_by_itself);
	tcase_add_test(tests, the_order_of_the_evidence_does_not_matter);
}
