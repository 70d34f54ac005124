/* The size of an index, and what it adds to writes. */
#include "unit.h"
#include "search/index_cost.h"

/* Pages that PostgreSQL 15 built for a million rows like the fixtures'. */
static const struct
{
	const char *index;
	double pages;
} sizes[] = {
	{"score", 2745},          {"user", 950},        {"shop", 852},
	{"shop day", 1157},       {"shop score", 2745}, {"shop include day", 2749},
	{"shop day score", 3853}, {"ratio", 2749},      {"email", 6074},
	{"score where rare.", 5},
};

START_TEST(sizes_are_within_a_fifth)
{
	Table table = empty_table();
	IndexDef index = index_of(sizes[_i].index);

	ck_assert_double_eq_tol(index_bytes(&table, &index) / PAGE_BYTES, sizes[_i].pages,
							sizes[_i].pages / 5);
}

START_TEST(each_partition_takes_a_page_or_two)
{
	Table table = empty_table();
	IndexDef index = index_of("score");

	table.partitions = 64;
	table.sample_rows = 1;
	table.rows = 64;
	ck_assert_double_eq_tol(index_bytes(&table, &index) / PAGE_BYTES, 2 * 64, 40);
}

/* For a table with an index on id. */
static double
upkeep(const char *words, TableNote writes, const char *updated)
{
	Table table = empty_table();
	IndexDef index = index_of(words);

	APPEND(table.indexes, table.nindexes) = index_of("id");
	APPEND(writes.columns, writes.ncolumns) = (ColumnWrites){updated, writes.updated};
	table.writes = &writes;
	return index_upkeep(&table, &index);
}

START_TEST(inserts_cost_by_their_entries)
{
	TableNote inserts = {.inserted = 1000};
	double plain = upkeep("user", inserts, "day");

	ck_assert_double_eq(upkeep("user", (TableNote){0}, "day"), 0);
	ck_assert_double_ge(plain, 1000);
	ck_assert_double_eq(upkeep("user", (TableNote){.inserted = 2000}, "day"), 2 * plain);
	ck_assert_double_lt(upkeep("user where rare.", inserts, "day"), plain / 10);
	ck_assert_double_gt(upkeep("gin tags", inserts, "day"), plain);
	ck_assert_double_lt(upkeep("user", (TableNote){.deleted = 1000}, "day"), plain);
}

START_TEST(updates_cost_once_they_are_not_heap_only)
{
	TableNote updates = {.updated = 1000};
	double moved_anyway = upkeep("user", updates, "id");

	ck_assert_double_eq(upkeep("user", updates, "day"), 0);
	ck_assert_double_gt(moved_anyway, 0);
	ck_assert_double_gt(upkeep("user day", updates, "day"), moved_anyway);
	ck_assert_double_gt(upkeep("user include day", updates, "day"), moved_anyway);
	ck_assert_double_gt(upkeep("user where day?", updates, "day"), 0);
}

void
add_index_cost_tests(TCase *tests)
{
	ADD_CASES(tests, sizes_are_within_a_fifth, sizes);
	tcase_add_test(tests, each_partition_takes_a_page_or_two);
	tcase_add_test(tests, inserts_cost_by_their_entries);
	tcase_add_test(tests, updates_cost_once_they_are_not_heap_only);
}
