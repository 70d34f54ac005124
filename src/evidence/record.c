/* Sums records by their subject, chooses their examples, and strips them of values. */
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

/*
 * An FNV-1a hash of a text's tokens.  Two texts of one statement differ in it if
 * they have other constants, but not for their comments, spacing or letter case.
 */
uint64_t
text_values_hash(Span text)
{
	Tokens tokens = {text, false};
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
		for (const char *p = token.span.start; p < token.span.end; p++)
			hash = (hash ^ (unsigned char) (token.kind == TOKEN_WORD ? *p | 0x20 : *p)) *
				   UINT64_C(0x100000001b3);
	return hash;
}

/* The example with the text to plan filled in, as each of a statement's other examples has. */
static Example
main_example(const Statement *statement)
{
	Example example = *statement->example;

	if (example.query == NULL)
		example.query = statement->query;
	return example;
}

static bool
has_same_values(const Example *a, const Example *b)
{
	if (a->nparameters != b->nparameters)
		return false;
	for (int i = 0; i < a->nparameters; i++)
		if (text_compare(a->parameters[i].value, b->parameters[i].value) != 0)
			return false;
	return text_values_hash(text_span(a->query)) == text_values_hash(text_span(b->query));
}

static size_t
example_bytes(const Example *example)
{
	size_t bytes = strlen(example->query);

	for (int i = 0; i < example->nparameters; i++)
		bytes += sizeof(Parameter) +
				 (example->parameters[i].value ? strlen(example->parameters[i].value) : 0);
	return bytes;
}

/* Adds one of the other examples, if its values are new and there is room. */
static void
offer_example(Statement *statement, Example offered)
{
	Example worst = main_example(statement);
	size_t bytes = example_bytes(&offered);

	if (statement->nother_examples == MAX_OTHER_EXAMPLES || has_same_values(&worst, &offered))
		return;
	for (int i = 0; i < statement->nother_examples; i++)
	{
		if (has_same_values(&statement->other_examples[i], &offered))
			return;
		bytes += example_bytes(&statement->other_examples[i]);
	}
	if (bytes <= MAX_OTHER_EXAMPLE_BYTES)
		APPEND(statement->other_examples, statement->nother_examples) = offered;
}

/*
 * Takes the examples of another record of the same statement.  If that one's is
 * worse, it becomes the example, and the one before joins the others.
 */
void
statement_take_examples(Statement *into, const Statement *from, bool worse)
{
	Statement before = *into;

	/* An example may be planned only with the code that it was seen to run. */
	for (int c = 0; c < from->code_run.count; c++)
		strings_add(&into->code_run, from->code_run.items[c]);
	if (from->example == NULL)
		return;
	if (worse || into->example == NULL)
	{
		into->example = from->example;
		into->query = from->query;
	}
	into->nother_examples = 0;
	for (int i = 0; i < before.nother_examples; i++)
		offer_example(into, before.other_examples[i]);
	if (before.example != NULL)
		offer_example(into, main_example(into->example == before.example ? from : &before));
	for (int i = 0; i < from->nother_examples; i++)
		offer_example(into, from->other_examples[i]);
}

/* Leaves a qual that no index can search, and that says only which columns it reads. */
static void
qual_forget_key(Qual *qual)
{
	*qual = (Qual){.key.columns = qual->key.columns,
				   .obstacle = OBSTACLE_FORM,
				   .join = qual->join,
				   .or_clause = qual->or_clause,
				   .arm = qual->arm};
}

static bool
scan_has_key(const TableScan *scan, const Key *key)
{
	bool found = scan->nearest != NULL && key_same(&scan->nearest->key, key);

	for (int i = 0; i < scan->nquals; i++)
		found |= key_same(&scan->quals[i].key, key);
	for (int k = 0; k < scan->norder; k++)
		found |= key_same(&scan->order[k], key);
	return found;
}

/* Says which keys of a scan are to be forgotten. */
typedef bool (*KeyTest)(const Key *key, const TableScan *scan, const Statement *other);

/* The expressions of an index that the scan used stay: they are fixed, and all can see them. */
static void
scan_forget_keys(TableScan *scan, KeyTest goes, const Statement *other)
{
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (!qual->indexed && goes(&qual->key, scan, other))
			qual_forget_key(qual);
	for (int k = 0; (scan->limited || scan->grouped) && k < scan->norder; k++)
		if (goes(&scan->order[k], scan, other))
			scan->norder = k;
	scan->grouped &= scan->norder > 0;
	if (scan->nearest != NULL && goes(&scan->nearest->key, scan, other))
		scan->nearest = NULL;
}

/* Is it an expression that the other statement lacks, though that one scans the same table? */
static bool
is_lacking_in(const Key *key, const TableScan *scan, const Statement *other)
{
	bool scans_table = false;

	for (const TableScan *its = other->scans; its < other->scans + other->nscans; its++)
		if (text_compare(its->schema, scan->schema) == 0 &&
			text_compare(its->table, scan->table) == 0)
		{
			if (scan_has_key(its, key))
				return false;
			scans_table = true;
		}
	return key->is_expression && scans_table;
}

/* Forgets the expression keys that other executions of the statement did not have. */
void
statement_keep_keys_of(Statement *statement, const Statement *other)
{
	for (int s = 0; s < statement->nscans; s++)
		scan_forget_keys(&statement->scans[s], is_lacking_in, other);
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
may_hold_value(const Key *key, const TableScan *scan, const Statement *unused)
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

static void
qual_forget_values(Qual *qual)
{
	qual->values = (Strings){0};
	qual->text = NULL;
}

static void
scan_forget_values(TableScan *scan)
{
	for (int i = 0; i < scan->nquals; i++)
		qual_forget_values(&scan->quals[i]);
	if (scan->nearest != NULL)
		qual_forget_values(scan->nearest);
	scan_forget_keys(scan, may_hold_value, NULL);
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

/* Removes the examples, the comments and every compared value. */
void
record_forget_values(Record *record)
{
	Statement *statement = record->statement;

	if (statement == NULL)
		return;
	statement->example = NULL;
	statement->nother_examples = 0;
	statement->callers = (Strings){0};
	statement->query = normal_text(statement);
	for (int s = 0; s < statement->nscans; s++)
		scan_forget_values(&statement->scans[s]);
}
