/* Summing records by their subject, and stripping them of values. */
#include "evidence/record.h"

#include <stdlib.h>
#include <string.h>

#include "sqltext/statement_text.h"

/* An example is replaced only by one that wasted this many times as much, so rewrites are few. */
#define CLEARLY_WORSE 1.25

/* Does an execution that removed so many rows take the place of an example that removed those? */
bool
is_clearly_worse(int64_t removed, int64_t removed_by_example)
{
	return (double) removed > CLEARLY_WORSE * (double) removed_by_example;
}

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
		for (int c = 0; c < older->code_run.count; c++)
			strings_add(&sum->code_run, older->code_run.items[c]);
		add_scans(sum, older);
		if (older->example != NULL &&
			(sum->example == NULL ||
			 is_clearly_worse(older->example->rows_removed, sum->example->rows_removed)))
		{
			sum->example = older->example;
			sum->query = older->query;
		}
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
	Evidence evidence = {0};

	if (count > 1)
		qsort(records, (size_t) count, sizeof(Record), by_subject_latest_first);
	for (int first = 0, next; first < count; first = next)
	{
		Record sum = records[first];

		for (next = first + 1; next < count && subject_compare(&sum, &records[next]) == 0; next++)
		{
			sum.calls += records[next].calls;
			if (records[next].first_seen < sum.first_seen)
				sum.first_seen = records[next].first_seen;
		}
		if (sum.table != NULL)
		{
			sum.table = sum_tables(&records[first], next - first);
			APPEND(evidence.tables, evidence.ntables) = sum;
		}
		else
		{
			sum.statement = sum_statements(&records[first], next - first);
			APPEND(evidence.statements, evidence.nstatements) = sum;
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

/* A literal after these names a field, a unit, a language or a zone. */
static bool
introduces_name(const Token *second_last, const Token *last)
{
	if (token_is(last, "("))
		return token_is(second_last, "date_trunc") || token_is(second_last, "date_part") ||
			   token_is(second_last, "to_tsvector");
	return token_is(last, "->") || token_is(last, "->>") || token_is(last, "#>") ||
		   token_is(last, "#>>") || token_is(last, "zone");
}

/* An expression can hold what was searched for, as strpos(note, 'words') does. */
static bool
may_hold_value(const Key *key)
{
	Tokens tokens = {text_span(key->is_expression ? key->name : ""), false};
	Token last = {TOKEN_END, {tokens.rest.start, tokens.rest.start}, false};
	Token second_last = last;

	for (Token token; (token = token_next(&tokens)).kind != TOKEN_END;)
	{
		if ((token.kind == TOKEN_STRING || token.kind == TOKEN_NUMBER) && !token_is(&token, "''") &&
			!introduces_name(&second_last, &last))
			return true;
		second_last = last;
		last = token;
	}
	return false;
}

/* The expressions of an existing index stay: the catalog shows them to all. */
static void
scan_forget_values(TableScan *scan)
{
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
	{
		qual->values = (Strings){0};
		qual->text = NULL;
		if (!qual->indexed && may_hold_value(&qual->key))
			*qual = (Qual){.key.columns = qual->key.columns,
						   .obstacle = OBSTACLE_FORM,
						   .join = qual->join,
						   .or_clause = qual->or_clause,
						   .arm = qual->arm};
	}
	for (int k = 0; scan->limited && k < scan->norder; k++)
		if (may_hold_value(&scan->order[k]))
			scan->norder = k;
}

/* Where its strings end depends on standard_conforming_strings, which the id gives away. */
static const char *
normal_text(const Statement *statement)
{
	Span text = text_span(statement->query);
	Normalized escaped = statement_normalize(text, true);

	return escaped.statement_id == statement->statement_id ? escaped.text
														   : statement_normalize(text, false).text;
}

/* Removes the example, the comments and every compared value. */
void
record_forget_values(Record *record)
{
	Statement *statement = record->statement;

	if (statement == NULL)
		return;
	statement->example = NULL;
	statement->callers = (Strings){0};
	statement->query = normal_text(statement);
	for (int s = 0; s < statement->nscans; s++)
		scan_forget_values(&statement->scans[s]);
}
