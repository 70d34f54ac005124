/* Builds scans, indexes and demands from the words that unit.h describes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit.h"

#define RANGE_SHARE 0.01
#define RARE_SHARE 0.001 /* of a flag, a null, a literal or a containment */

#define NUMBER(values)                                                                             \
	.width = 4, .alignment = 4, .distinct = (values), .top_share = 1.0 / (values),                 \
	.deduplicates = true

static const struct
{
	const char *name;
	KeyFacts facts;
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
	{"tags", {.width = 30, .alignment = 1, .distinct = TABLE_ROWS}},
};

static Key
key_of(const char *word)
{
	bool descending = *word == '-';

	for (int i = 0; i < LENGTH(columns); i++)
		if (strcmp(columns[i].name, word + descending) == 0)
			return (Key){.name = columns[i].name,
						 .family =
							 strcmp(word, "tags") == 0 ? "gin/array_ops" : "btree/integer_ops",
						 .descending = descending,
						 .nulls_first = descending,
						 .facts = &columns[i].facts};
	ck_abort_msg("the fixtures have no column \"%s\"", word);
	abort();
}

static const struct
{
	char sign;
	TermKind kind;
	const char *op;
} signs[] = {
	{'=', TERM_EQUAL, "="},      {':', TERM_LIST, "="},
	{'!', TERM_EXCEPT, "<>"},    {'<', TERM_RANGE, "<"},
	{'@', TERM_MATCH, "@>"},     {'?', TERM_NULL, "IS NULL"},
	{'.', TERM_TRUE, "IS TRUE"}, {'+', TERM_NOT_NULL, "IS NOT NULL"},
	{'~', TERM_OTHER, NULL},
};

Term
term_of(const char *word)
{
	Term term = {.either = word[1] == '|'};

	if (term.either)
	{
		term.arm = word[0] - '0';
		word += 2;
	}

	int length = (int) strcspn(word, "=:!<@?.+~");

	term.key = key_of(format("%.*s", length, word));
	for (int i = 0; i < LENGTH(signs); i++)
		if (signs[i].sign == word[length])
		{
			term.kind = signs[i].kind;
			term.op = signs[i].op;
		}
	for (const char *value = word + length + 1; *value != '\0'; value++)
		strings_add(&term.values, format("%c", *value));
	term.list_length = term.kind == TERM_LIST ? term.values.count : 0;
	term.source = term.values.count > 0 || term_is_flag(&term) ? SOURCE_CONSTANT : SOURCE_PARAMETER;
	term.obstacle = term.kind == TERM_OTHER ? OBSTACLE_FORM : OBSTACLE_NONE;
	term.method = term.kind == TERM_MATCH ? "gin" : "btree";
	if (term.kind != TERM_OTHER && term.kind != TERM_EXCEPT)
		strings_add(&term.families, term.key.family);
	term.selectivity = term.kind == TERM_RANGE ? RANGE_SHARE : RARE_SHARE;
	if (term.kind == TERM_EQUAL || term.kind == TERM_LIST)
		term.selectivity =
			fmax(term.list_length, 1) * (term.values.count > 0 && term.key.facts->categorical
											 ? RARE_SHARE
											 : 1 / term.key.facts->distinct);
	return term;
}

/* The words from a keyword to the next; or, with "", those before the first keyword. */
static Strings
clause(const char *words, const char *keyword)
{
	Strings found = {0};
	const char *current = "";
	char *rest = (char *) format("%s", words);

	for (const char *word; (word = strsep(&rest, " ")) != NULL;)
		if (strstr(" order limit reads include where ", format(" %s ", word)) != NULL)
			current = word;
		else if (strcmp(current, keyword) == 0 && *word != '\0')
			APPEND(found.items, found.count) = word;
	return found;
}

static int
read_keys(Strings words, Key **keys)
{
	*keys = MODEL_NEW(Key, words.count);
	for (int i = 0; i < words.count; i++)
		(*keys)[i] = key_of(words.items[i]);
	return words.count;
}

static int
read_terms(Strings words, Term **terms)
{
	*terms = MODEL_NEW(Term, words.count);
	for (int i = 0; i < words.count; i++)
		(*terms)[i] = term_of(words.items[i]);
	return words.count;
}

TableScan
scan_of(const char *words)
{
	TableScan scan = {.schema = "public", .table = "t", .columns = clause(words, "reads")};

	scan.nterms = read_terms(clause(words, ""), &scan.terms);
	scan.norder = read_keys(clause(words, "order"), &scan.order);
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
	index.npredicate = read_terms(clause(words, "where"), &index.predicate);
	return index;
}

static const char *
term_word(const Term *term)
{
	const char *word = term->key.name;

	for (int i = 0; i < LENGTH(signs); i++)
		if (signs[i].kind == term->kind)
			word = format("%s%c", word, signs[i].sign);
	for (int i = 0; i < term->values.count; i++)
		word = format("%s%s", word, term->values.items[i]);
	return word;
}

const char *
index_words(const IndexDef *index)
{
	const char *words = index_is_btree(index) ? "" : " gin";

	for (int i = 0; i < index->nkeys; i++)
		words = format("%s %s%s", words, index->keys[i].descending ? "-" : "", index->keys[i].name);
	for (int i = 0; i < index->nincluded; i++)
		words = format("%s%s %s", words, i == 0 ? " include" : "", index->included[i].name);
	for (int i = 0; i < index->npredicate; i++)
		words = format("%s%s %s", words, i == 0 ? " where" : "", term_word(&index->predicate[i]));
	return words + 1;
}

static double
rows_passing(const TableScan *scan)
{
	double share = 1;
	double arms[2] = {1, 1};

	for (const Term *term = scan->terms; term < scan->terms + scan->nterms; term++)
		*(term->either ? &arms[term->arm] : &share) *= term->selectivity;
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
	demand.ncolumn_keys = read_keys(demand.scan.columns, &demand.column_keys);
	demand_calibrate(&demand);
	return demand;
}

Table
empty_table(void)
{
	return (Table){.schema = "public",
				   .name = "t",
				   .rows = TABLE_ROWS,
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
