/* Sums records by their subject. */
#include "evidence/record.h"

#include <stdlib.h>
#include <string.h>

#include "evidence/examples.h"
#include "evidence/forget.h"

static int
subject_compare(const Record *a, const Record *b)
{
	ORDER_BY(COMPARE(a->table != NULL, b->table != NULL));
	ORDER_BY(text_compare(a->database, b->database));
	if (a->table != NULL)
	{
		ORDER_BY(text_compare(a->table->schema, b->table->schema));
		return text_compare(a->table->name, b->table->name);
	}

	const Statement *x = a->statement;
	const Statement *y = b->statement;

	ORDER_BY(COMPARE(x->statement_id, y->statement_id));
	ORDER_BY(text_compare(x->role, y->role));
	ORDER_BY(COMPARE(x->inert, y->inert));
	ORDER_BY(COMPARE(x->origin, y->origin));
	ORDER_BY(COMPARE(x->at_risk, y->at_risk));
	/* One text can reach tables of one name in several schemas. */
	return text_compare(x->scans[0].schema, y->scans[0].schema);
}

static int
by_subject_latest_first(const void *left, const void *right)
{
	const Record *a = left;
	const Record *b = right;

	ORDER_BY(subject_compare(a, b));
	ORDER_BY(COMPARE(b->last_seen, a->last_seen));
	return COMPARE(a->id, b->id);
}

static int
by_shape(const void *a, const void *b)
{
	return scan_compare(a, b);
}

static void
add_scans(Statement *into, const Statement *from)
{
	for (int i = 0; i < from->nscans; i++)
	{
		int known = 0;

		while (known < into->nscans && scan_compare(&into->scans[known], &from->scans[i]) != 0)
			known++;
		if (known < into->nscans)
			scan_merge(&into->scans[known], &from->scans[i]);
		else
			APPEND(into->scans, into->nscans) = from->scans[i];
	}
}

static Statement *
sum_statements(const Record *records, int count)
{
	Statement *sum = NEW_ARRAY(Statement, 1);

	/* The first few constants of a key that varies have records of their own: see recorder.c. */
	for (int family = 0; family < count; family++)
		for (int i = 0; records[family].statement->keys_vary && i < count; i++)
			statement_keep_keys_of(records[i].statement, records[family].statement);

	*sum = *records[0].statement;
	sum->nscans = 0;
	add_scans(sum, records[0].statement);
	for (int i = 1; i < count; i++)
	{
		const Statement *older = records[i].statement;

		sum->cancelled += older->cancelled;
		sum->microseconds += older->microseconds;
		sum->pages += older->pages;
		for (int c = 0; c < older->callers.count && sum->callers.count < MAX_CALLERS; c++)
			strings_add(&sum->callers, older->callers.items[c]);
		sum->keys_vary |= older->keys_vary;
		add_scans(sum, older);
		statement_take_examples(
			sum, older,
			older->example != NULL && sum->example != NULL &&
				is_clearly_worse(older->example->rows_removed, sum->example->rows_removed));
	}
	qsort(sum->scans, (size_t) sum->nscans, sizeof(TableScan), by_shape);
	return sum;
}

/* The latest record has the table's indexes and columns; the others add their writes. */
static TableNote *
sum_tables(const Record *records, int count)
{
	TableNote *sum = records[0].table;

	for (int i = 1; i < count; i++)
	{
		const TableNote *older = records[i].table;

		sum->inserted += older->inserted;
		sum->updated += older->updated;
		sum->deleted += older->deleted;
		for (int c = 0; c < older->ncolumns; c++)
			for (int s = 0; s < sum->ncolumns && older->columns[c].updated > 0; s++)
				if (strcmp(sum->columns[s].name, older->columns[c].name) == 0)
					sum->columns[s].updated += older->columns[c].updated;
	}
	return sum;
}

/* Reorders the records and takes over their contents. */
Evidence
evidence_merge(Record *records, int count)
{
	int tables = 0;
	int at_risk = 0;

	/* Records are large, so the arrays are not grown. */
	for (const Record *record = records; record < records + count; record++)
	{
		tables += record->table != NULL;
		at_risk += record->table == NULL && record->statement->at_risk;
	}

	Evidence evidence = {.statements = NEW_ARRAY(Record, count - tables - at_risk),
						 .at_risk = NEW_ARRAY(Record, at_risk),
						 .tables = NEW_ARRAY(Record, tables)};

	if (count > 1)
		qsort(records, (size_t) count, sizeof(Record), by_subject_latest_first);
	for (int first = 0, next; first < count; first = next)
	{
		Record sum = records[first];

		for (next = first + 1; next < count && subject_compare(&sum, &records[next]) == 0; next++)
		{
			sum.calls += records[next].calls;
			if (records[next].database_pages < sum.database_pages)
				sum.database_pages = records[next].database_pages;
			if (records[next].first_seen < sum.first_seen)
				sum.first_seen = records[next].first_seen;
		}
		if (sum.table != NULL)
		{
			sum.table = sum_tables(&records[first], next - first);
			evidence.tables[evidence.ntables++] = sum;
		}
		else
		{
			sum.statement = sum_statements(&records[first], next - first);
			if (sum.statement->at_risk)
				evidence.at_risk[evidence.nat_risk++] = sum;
			else
				evidence.statements[evidence.nstatements++] = sum;
		}
	}
	return evidence;
}

static int
by_subject(const void *a, const void *b)
{
	return subject_compare(a, b);
}

/* NULL if nothing is known of the table. */
const TableNote *
evidence_table(const Evidence *evidence, const char *database, const char *schema, const char *name)
{
	TableNote table = {.schema = schema, .name = name};
	Record wanted = {.database = database, .table = &table};

	if (evidence->ntables == 0)
		return NULL;

	const Record *found =
		bsearch(&wanted, evidence->tables, (size_t) evidence->ntables, sizeof(Record), by_subject);

	return found ? found->table : NULL;
}
