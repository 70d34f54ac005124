/* Summing records from several connections and nodes. */
#include "evidence/forget.h"
#include "unit.h"

/* Statement 1, run at that time by role "app" in database "shop". */
static Record
statement_record(const char *scan, int calls, int64_t time)
{
	Statement *statement = NEW_ARRAY(Statement, 1);

	*statement = (Statement){.statement_id = 1,
							 .role = "app",
							 .query = format("SELECT %d", (int) time),
							 .microseconds = 100,
							 .pages = 10,
							 .cancelled = 1,
							 .example = NEW_ARRAY(Example, 1)};
	APPEND(statement->scans, statement->nscans) = demand_of(scan, calls).scan;
	return (Record){.id = time,
					.database = "shop",
					.calls = calls,
					.first_seen = time,
					.last_seen = time,
					.statement = statement};
}

static Record
table_record(const char *index, const char *updated, int64_t time)
{
	TableNote *table = NEW_ARRAY(TableNote, 1);

	*table =
		(TableNote){.schema = "public", .name = "t", .inserted = 1, .updated = 2, .deleted = 3};
	APPEND(table->indexes, table->nindexes) = index_of(index);
	APPEND(table->columns, table->ncolumns) = (ColumnWrites){updated, 2};
	return (Record){.id = time, .database = "shop", .last_seen = time, .table = table};
}

START_TEST(one_statement_is_summed)
{
	Record records[] = {statement_record("user=a", 2, 10), statement_record("user=a", 3, 20)};

	strings_add(&records[0].statement->callers, "web");
	strings_add(&records[1].statement->callers, "job");

	Evidence evidence = evidence_merge(records, LENGTH(records));

	ck_assert_int_eq(evidence.nstatements, 1);

	const Statement *sum = evidence.statements->statement;

	ck_assert_int_eq(evidence.statements->calls, 5);
	ck_assert_int_eq(evidence.statements->first_seen, 10);
	ck_assert_int_eq(evidence.statements->last_seen, 20);
	ck_assert_int_eq(sum->microseconds, 200);
	ck_assert_int_eq(sum->pages, 20);
	ck_assert_int_eq(sum->cancelled, 2);
	ck_assert_int_eq(sum->callers.count, 2);
	ck_assert_int_eq(sum->nscans, 1);
	ck_assert_int_eq(sum->scans->counts.loops, 5);
	ck_assert_int_eq(scan_rows_removed(sum->scans), 5 * (1000000 - 20));
	ck_assert(!sum->scans->quals->varied);
}

START_TEST(another_value_marks_its_qual)
{
	Record records[] = {statement_record("state=a shop=a", 1, 10),
						statement_record("state=b shop=a", 1, 20)};
	const Qual *quals =
		evidence_merge(records, LENGTH(records)).statements->statement->scans->quals;

	ck_assert(quals[0].varied);
	ck_assert(!quals[1].varied);
}

START_TEST(another_plan_keeps_its_own_scan)
{
	Record records[] = {statement_record("user=", 1, 10), statement_record("user=", 1, 20)};

	records[1].statement->scans->type = SCAN_INDEX;
	ck_assert_int_eq(evidence_merge(records, LENGTH(records)).statements->statement->nscans, 2);
}

START_TEST(subjects_stay_apart)
{
	Record records[6];

	for (int i = 0; i < LENGTH(records); i++)
		records[i] = statement_record("user=", 1, i);
	records[1].database = "other";
	records[2].statement->role = "other";
	records[3].statement->statement_id = 2;
	records[4].statement->scans->schema = "other";
	records[5].statement->inert = true;
	ck_assert_int_eq(evidence_merge(records, LENGTH(records)).nstatements, LENGTH(records));
}

static const struct
{
	int older_waste;
	const char *query;
} examples[] = {{500, "SELECT 20"}, {1010, "SELECT 20"}, {5000, "SELECT 10"}};

START_TEST(the_example_is_the_latest_unless_another_was_much_worse)
{
	Record records[] = {statement_record("user=", 1, 10), statement_record("user=", 1, 20)};

	records[0].statement->example->rows_removed = examples[_i].older_waste;
	records[1].statement->example->rows_removed = 1000;
	ck_assert_str_eq(evidence_merge(records, LENGTH(records)).statements->statement->query,
					 examples[_i].query);
}

START_TEST(records_pool_the_examples_that_differ)
{
	Record records[] = {statement_record("user=", 1, 10), statement_record("user=", 1, 20),
						statement_record("user=", 1, 30), statement_record("user=", 1, 40),
						statement_record("user=", 1, 50)};

	records[3].statement->query = "select 50 /* the same values */";

	const Statement *sum = evidence_merge(records, LENGTH(records)).statements->statement;

	ck_assert_str_eq(sum->query, "SELECT 50");
	ck_assert_ptr_null(sum->example->query);
	ck_assert_int_eq(sum->nother_examples, 2);
	ck_assert_str_eq(sum->other_examples[0].query, "SELECT 30");
	ck_assert_str_eq(sum->other_examples[1].query, "SELECT 20");
}

START_TEST(a_statement_at_risk_stays_apart)
{
	Record records[] = {statement_record("user=", 1, 10), statement_record("user=", 2, 20)};

	records[1].statement->at_risk = true;

	Evidence evidence = evidence_merge(records, LENGTH(records));

	ck_assert(evidence.nstatements == 1 && evidence.statements->calls == 1);
	ck_assert(evidence.nat_risk == 1 && evidence.at_risk->calls == 2);
}

START_TEST(a_table_has_its_latest_indexes_and_all_its_writes)
{
	Record records[] = {table_record("id", "day", 10), table_record("user", "day", 30),
						table_record("shop", "dropped", 20)};
	Evidence evidence = evidence_merge(records, LENGTH(records));
	const TableNote *table = evidence_table(&evidence, "shop", "public", "t");

	ck_assert_ptr_nonnull(table);
	ck_assert_str_eq(index_words(table->indexes), "user");
	ck_assert(table->inserted == 3 && table->updated == 6 && table->deleted == 9);
	ck_assert_int_eq(table->columns->updated, 4);
	ck_assert_ptr_null(evidence_table(&evidence, "other", "public", "t"));
	ck_assert_ptr_null(evidence_table(&evidence, "shop", "other", "t"));
}

START_TEST(no_records_are_no_evidence)
{
	Evidence evidence = evidence_merge(NULL, 0);

	ck_assert_int_eq(evidence.nstatements, 0);
	ck_assert_ptr_null(evidence_table(&evidence, "shop", "public", "t"));
}

START_TEST(forgetting_leaves_no_value)
{
	Record record = statement_record("user=a", 1, 42);
	Statement *statement = record.statement;

	statement->scans->quals->text = "user = 'a'";
	strings_add(&statement->callers, "/* a */");
	record_forget_values(&record);
	ck_assert_str_eq(statement->query, "select ?");
	ck_assert_ptr_null(statement->example);
	ck_assert_ptr_null(statement->scans->quals->text);
	ck_assert_int_eq(statement->scans->quals->values.count + statement->callers.count, 0);
}

/* Not its id: tenants share a record, and the id is that of the first one's text. */
START_TEST(the_example_says_where_strings_end)
{
	Record record = statement_record("user=a", 1, 1);
	Setting setting = {"standard_conforming_strings", "off"};

	record.statement->query = "SELECT 'it\\'s secret'";
	record.statement->example = &(Example){.nsettings = 1, .settings = &setting};
	record_forget_values(&record);
	ck_assert_str_eq(record.statement->query, "select ?");
}

/* What merging makes of the same random records, in the order that the second seed gives. */
static const char *
merged_in_order(uint64_t content, uint64_t order)
{
	static const char *const scans[] = {"user=a", "user=b", "day<", "user=a order day limit 1"};
	Record records[24];
	const char *words = "";

	for (int i = 0; i < LENGTH(records); i++)
	{
		const char *scan = scans[random_below(&content, LENGTH(scans))];
		int at = random_below(&order, i + 1);
		Record record = statement_record(scan, 1 + i, i);

		record.last_seen = random_below(&content, 3);
		record.statement->statement_id = random_below(&content, 4);
		record.statement->example->rows_removed = random_below(&content, 1000);
		records[i] = record;
		records[i] = records[at];
		records[at] = record;
	}

	Evidence evidence = evidence_merge(records, LENGTH(records));

	for (int i = 0; i < evidence.nstatements; i++)
	{
		const Statement *statement = evidence.statements[i].statement;

		words = format("%s; %s", words, statement->query);
		for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
			 scan++)
			words = format("%s %s/%d/%d", words, scan->quals->key.name, scan->quals->varied,
						   (int) scan->counts.calls);
	}
	return words;
}

START_TEST(merging_ignores_the_order_of_records)
{
	for (uint64_t seed = 1; seed <= 100; seed++)
		ck_assert_str_eq(merged_in_order(seed, 1), merged_in_order(seed, seed + 1));
}

void
add_record_tests(TCase *tests)
{
	tcase_add_test(tests, one_statement_is_summed);
	tcase_add_test(tests, another_value_marks_its_qual);
	tcase_add_test(tests, another_plan_keeps_its_own_scan);
	tcase_add_test(tests, subjects_stay_apart);
	ADD_CASES(tests, the_example_is_the_latest_unless_another_was_much_worse, examples);
	tcase_add_test(tests, records_pool_the_examples_that_differ);
	tcase_add_test(tests, a_statement_at_risk_stays_apart);
	tcase_add_test(tests, a_table_has_its_latest_indexes_and_all_its_writes);
	tcase_add_test(tests, no_records_are_no_evidence);
	tcase_add_test(tests, forgetting_leaves_no_value);
	tcase_add_test(tests, merging_ignores_the_order_of_records);
	tcase_add_test(tests, the_example_says_where_strings_end);
}
