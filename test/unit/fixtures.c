/* Builds scans, indexes and demands from the words that unit.h describes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"
#include "search/selectivity.h"

#define RANGE_SHARE 0.01
#define RARE_SHARE 0.001 /* of a boolean, a null, a literal or a containment */

#define NUMBER(values)                                                                             \
	.width = 4, .alignment = 4, .distinct = (values), .top_share = 1.0 / (values),                 \
	.deduplicates = true

static const struct
{
	const char *name;
	KeyStats stats;
} columns[] = {
	{"id", {NUMBER(TABLE_ROWS), .correlation = 1}},
	{"score", {NUMBER(TABLE_ROWS)}},
	{"user", {NUMBER(50000)}},
	{"batch", {NUMBER(1000), .correlation = 1}},
	{"day", {NUMBER(1000)}},
	{"city", {NUMBER(500)}},
	{"shop", {NUMBER(100)}},
	{"state", {NUMBER(4), .categorical = true}},
	{"rare", {NUMBER(2), .categorical = true}},
	{"ratio", {.width = 8, .alignment = 8, .distinct = 100, .top_share = 0.01}},
	{"email", {.width = 30, .alignment = 1, .distinct = TABLE_ROWS, .deduplicates = true}},
	{"body", {.width = 900, .alignment = 4, .distinct = TABLE_ROWS, .too_wide = true}},
	{"place", {.width = 16, .alignment = 8, .distinct = TABLE_ROWS}},
	{"stage", {NUMBER(5), .categorical = true, .is_enum = true}},
	{"firm", {NUMBER(1), .categorical = true}},
	{"tags", {.width = 30, .alignment = 1, .distinct = TABLE_ROWS}},
};

static Key
key_of(const char *word)
{
	bool descending = *word == '-';

	for (int i = 0; i < LENGTH(columns); i++)
		if (strcmp(columns[i].name, word + descending) == 0)
			return (Key){.name = columns[i].name,
						 .family = strcmp(word, "tags") == 0    ? "gin/array_ops"
								   : strcmp(word, "place") == 0 ? "gist/point_ops"
																: "btree/integer_ops",
						 .descending = descending,
						 .nulls_first = descending,
						 .stats = &columns[i].stats};
	ck_abort_msg("the fixtures have no column \"%s\"", word);
	abort();
}

static const struct
{
	char sign;
	QualKind kind;
	const char *op;
} signs[] = {
	{'=', QUAL_EQUAL, "="},      {':', QUAL_LIST, "="},
	{'!', QUAL_EXCEPT, "<>"},    {'<', QUAL_RANGE, "<"},
	{'@', QUAL_MATCH, "@>"},     {'?', QUAL_NULL, "IS NULL"},
	{'.', QUAL_TRUE, "IS TRUE"}, {'+', QUAL_NOT_NULL, "IS NOT NULL"},
	{'~', QUAL_OTHER, NULL},     {'>', QUAL_RANGE, ">"},
};

Qual
qual_of(const char *word)
{
	Qual qual = {.or_clause = word[1] == '|'};

	if (qual.or_clause)
	{
		qual.arm = word[0] - '0';
		word += 2;
	}

	int length = (int) strcspn(word, "=:!<>@?.+~");

	qual.key = key_of(format("%.*s", length, word));
	for (int i = 0; i < LENGTH(signs); i++)
		if (signs[i].sign == word[length])
		{
			qual.kind = signs[i].kind;
			qual.op = signs[i].op;
		}
	for (const char *value = word + length + 1; *value != '\0'; value++)
		strings_add(&qual.values, format("%c", *value));
	qual.list_length = qual.kind == QUAL_LIST ? qual.values.count : 0;
	qual.source = qual.values.count > 0 || qual_is_test(&qual) ? SOURCE_CONSTANT : SOURCE_PARAMETER;
	qual.obstacle = qual.kind == QUAL_OTHER ? OBSTACLE_FORM : OBSTACLE_NONE;
	qual.method = format("%.*s", (int) strcspn(qual.key.family, "/"), qual.key.family);
	if (qual.kind != QUAL_OTHER && qual.kind != QUAL_EXCEPT)
		strings_add(&qual.families, qual.key.family);
	qual.selectivity = qual.kind == QUAL_RANGE ? RANGE_SHARE : RARE_SHARE;
	if (qual.kind == QUAL_EQUAL || qual.kind == QUAL_LIST)
		qual.selectivity =
			fmax(qual.list_length, 1) * (qual.values.count > 0 && qual.key.stats->categorical
											 ? RARE_SHARE
											 : 1 / qual.key.stats->distinct);
	return qual;
}

/* Gives the scan's quals on numbers and text a class in one more method. */
void
add_class(TableScan *scan, const char *method)
{
	for (Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (qual->kind == QUAL_EQUAL || qual->kind == QUAL_RANGE)
		{
			Key key = qual->key;

			key.family = format("%s/integer_ops", method);
			strings_add(&qual->families, key.family);
			APPEND(qual->other_keys, qual->nother_keys) = key;
		}
}

/* The words from a keyword to the next; or, with "", those before the first keyword. */
static Strings
clause(const char *words, const char *keyword)
{
	Strings found = {0};
	const char *current = "";
	char *rest = (char *) format("%s", words);

	for (const char *word; (word = strsep(&rest, " ")) != NULL;)
		if (strstr(" order group nearest limit reads include where ", format(" %s ", word)) != NULL)
			current = word;
		else if (strcmp(current, keyword) == 0 && *word != '\0')
			APPEND(found.items, found.count) = word;
	return found;
}

static int
read_keys(Strings words, Key **keys)
{
	*keys = NEW_ARRAY(Key, words.count);
	for (int i = 0; i < words.count; i++)
		(*keys)[i] = key_of(words.items[i]);
	return words.count;
}

static int
read_quals(Strings words, Qual **quals)
{
	*quals = NEW_ARRAY(Qual, words.count);
	for (int i = 0; i < words.count; i++)
		(*quals)[i] = qual_of(words.items[i]);
	return words.count;
}

TableScan
scan_of(const char *words)
{
	TableScan scan = {.schema = "public", .table = "t", .columns = clause(words, "reads")};

	scan.nquals = read_quals(clause(words, ""), &scan.quals);
	scan.norder = read_keys(clause(words, "order"), &scan.order);
	scan.grouped = clause(words, "group").count > 0;
	if (scan.grouped)
		scan.norder = read_keys(clause(words, "group"), &scan.order);
	if (clause(words, "nearest").count > 0)
		read_quals(clause(words, "nearest"), &scan.nearest);
	scan.limited = clause(words, "limit").count > 0;
	if (scan.columns.count == 0)
		strings_add(&scan.columns, "body");
	return scan;
}

IndexDef
index_of(const char *words)
{
	bool inverted = strncmp(words, "gin ", strlen("gin ")) == 0;
	IndexDef index = {.name = words, .method = inverted ? "gin" : "btree"};

	index.nkeys = read_keys(clause(words + (inverted ? strlen("gin ") : 0), ""), &index.keys);
	index.nincluded = read_keys(clause(words, "include"), &index.included);
	index.npredicate = read_quals(clause(words, "where"), &index.predicate);
	return index;
}

static const char *
qual_word(const Qual *qual)
{
	const char *word = qual->key.name;

	for (int i = 0; i < LENGTH(signs); i++)
		if (signs[i].kind == qual->kind && (qual->kind != QUAL_RANGE || signs[i].op == qual->op))
			word = format("%s%c", word, signs[i].sign);
	for (int i = 0; i < qual->values.count; i++)
		word = format("%s%s", word, qual->values.items[i]);
	return word;
}

const char *
index_words(const IndexDef *index)
{
	const char *words = index_method(index) == &btree_method ? "" : format(" %s", index->method);

	for (int i = 0; i < index->nkeys; i++)
		words = format("%s %s%s", words, index->keys[i].descending ? "-" : "", index->keys[i].name);
	for (int i = 0; i < index->nincluded; i++)
		words = format("%s%s %s", words, i == 0 ? " include" : "", index->included[i].name);
	for (int i = 0; i < index->npredicate; i++)
		words = format("%s%s %s", words, i == 0 ? " where" : "", qual_word(&index->predicate[i]));
	return words + 1;
}

static double
rows_passing(const TableScan *scan)
{
	double share = 1;
	double arms[2] = {1, 1};

	for (const Qual *qual = scan->quals; qual < scan->quals + scan->nquals; qual++)
		if (qual->or_clause)
			arms[qual->arm] *= qual->selectivity;
		else
			share *= qual->selectivity;
	return ceil(TABLE_ROWS * share * fmin(arms[0] + arms[1], 1));
}

Demand
demand_of(const char *words, int calls)
{
	Demand demand = {
		.scan = scan_of(words), .rows = TABLE_ROWS, .pages = TABLE_PAGES, .visible = 1};
	Strings limit = clause(words, "limit");
	double passed = rows_passing(&demand.scan);
	double wanted = limit.count > 0 ? fmin(strtod(limit.items[0], NULL), passed) : passed;

	demand.scan.counts = (ScanCounts){.calls = calls,
									  .loops = calls,
									  .finished = calls,
									  .rows_read = (int64_t) TABLE_ROWS * calls,
									  .rows_passed = (int64_t) passed * calls,
									  .rows_wanted = (int64_t) wanted * calls,
									  .rows_kept = (int64_t) wanted * calls,
									  .pages = (int64_t) TABLE_PAGES * calls};
	for (int c = 0; c < LENGTH(columns); c++)
	{
		bool read = strings_have(&demand.scan.columns, columns[c].name);

		for (int t = 0; t < demand.scan.nquals; t++)
			read |= qual_reads(&demand.scan.quals[t], columns[c].name);
		if (read)
			APPEND(demand.column_keys, demand.ncolumn_keys) = key_of(columns[c].name);
	}
	demand_calibrate(&demand);
	return demand;
}

Table
empty_table(void)
{
	return (Table){.schema = "public",
				   .name = "t",
				   .rows = TABLE_ROWS,
				   .pages = TABLE_PAGES,
				   .sample_rows = TABLE_ROWS,
				   .partitions = 1};
}

/* The planner had the table's indexes so far, and not those added later. */
void
add_demand(Table *table, Demand demand)
{
	for (int i = 0; i < table->nindexes; i++)
		strings_add(&demand.scan.indexes, table->indexes[i].name);
	APPEND(table->demands, table->ndemands) = demand;
}

const char *
chosen_words(const Table *table)
{
	Strings chosen = {0};
	const char *words = "";

	for (int c = 0; c < table->ncandidates; c++)
		if (table->candidates[c].chosen)
			APPEND(chosen.items, chosen.count) = index_words(&table->candidates[c].index);
	strings_sort(&chosen);
	for (int i = 0; i < chosen.count; i++)
		words = format("%s%s%s", words, i > 0 ? "; " : "", chosen.items[i]);
	return words;
}
