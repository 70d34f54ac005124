/*
 * Defines the evidence format: the fields of each type, and the rules among them.
 *
 * Releases must read each other's evidence.  A field can be added if a reader
 * that passes it over is not misled; any other change needs a new FORMAT_VERSION.
 */
#include "store/fields.h"

#include "evidence/record.h"
#include "sqltext/sql_text.h"

#define FIELD(owner, member, ...)                                                                  \
	{                                                                                              \
#member, offsetof(owner, member), __VA_ARGS__                                              \
	}
#define ARRAY(owner, member, item, item_fields, most)                                              \
	FIELD(owner, member, FIELD_ARRAY, .fields = (item_fields), .size = sizeof(item),               \
		  .count_offset = offsetof(owner, n##member), .limit = (most))

/* clang-format off */
static const char *const kinds[] = {"other", "equal", "list", "range", "prefix", "match", "except",
									"null", "not_null", "true", "false", NULL};
static const char *const obstacles[] = {"none", "form", "operator", "volatile", "row_security",
										"untrusted", "trigrams", NULL};
static const char *const sources[] = {"constant", "parameter", "join", NULL};
static const char *const scan_types[] = {"sequential", "index", "index_only", "bitmap", NULL};

static const Field key_fields[] = {
	FIELD(Key, name, FIELD_TEXT),
	FIELD(Key, is_expression, FIELD_BOOL),
	FIELD(Key, columns, FIELD_STRINGS),
	FIELD(Key, collation, FIELD_SQL_NAME),
	FIELD(Key, opclass, FIELD_SQL_NAME),
	FIELD(Key, family, FIELD_TEXT),
	FIELD(Key, descending, FIELD_BOOL),
	FIELD(Key, nulls_first, FIELD_BOOL),
	{0}};

static const Field term_fields[] = {
	FIELD(Term, key, FIELD_INLINE, .fields = key_fields),
	FIELD(Term, kind, FIELD_ENUM, .labels = kinds),
	FIELD(Term, obstacle, FIELD_ENUM, .labels = obstacles),
	FIELD(Term, method, FIELD_NAME),
	FIELD(Term, families, FIELD_STRINGS),
	{"operator", offsetof(Term, op), FIELD_TEXT},
	FIELD(Term, type, FIELD_TEXT),
	FIELD(Term, values, FIELD_STRINGS),
	FIELD(Term, list_length, FIELD_INT, .limit = INT_MAX),
	FIELD(Term, text, FIELD_TEXT),
	FIELD(Term, source, FIELD_ENUM, .labels = sources),
	FIELD(Term, varied, FIELD_BOOL),
	FIELD(Term, indexed, FIELD_BOOL),
	FIELD(Term, join, FIELD_INT, .limit = MAX_JOINS),
	FIELD(Term, either, FIELD_INT, .limit = MAX_TERMS),
	FIELD(Term, arm, FIELD_INT, .limit = MAX_ARMS - 1),
	{0}};

static const Field count_fields[] = {
	FIELD(ScanCounts, calls, FIELD_COUNT),
	FIELD(ScanCounts, loops, FIELD_COUNT),
	FIELD(ScanCounts, finished, FIELD_COUNT),
	FIELD(ScanCounts, rows_read, FIELD_COUNT),
	FIELD(ScanCounts, rows_passed, FIELD_COUNT),
	FIELD(ScanCounts, rows_wanted, FIELD_COUNT),
	FIELD(ScanCounts, rows_kept, FIELD_COUNT),
	FIELD(ScanCounts, pages, FIELD_COUNT),
	FIELD(ScanCounts, probes, FIELD_COUNTS, .limit = MAX_JOINS),
	FIELD(ScanCounts, matches, FIELD_COUNTS, .limit = MAX_JOINS),
	{0}};

static const Field scan_fields[] = {
	FIELD(TableScan, schema, FIELD_NAME, .required = true),
	FIELD(TableScan, table, FIELD_NAME, .required = true),
	FIELD(TableScan, partition_schema, FIELD_NAME),
	FIELD(TableScan, partition, FIELD_NAME),
	FIELD(TableScan, type, FIELD_ENUM, .labels = scan_types),
	FIELD(TableScan, index_name, FIELD_NAME),
	FIELD(TableScan, indexes, FIELD_STRINGS),
	ARRAY(TableScan, terms, Term, term_fields, MAX_TERMS),
	ARRAY(TableScan, order, Key, key_fields, MAX_ORDER_KEYS),
	FIELD(TableScan, limited, FIELD_BOOL),
	FIELD(TableScan, semi_joins, FIELD_INT, .limit = (1 << MAX_JOINS) - 1),
	FIELD(TableScan, columns, FIELD_STRINGS),
	FIELD(TableScan, needs_table, FIELD_BOOL),
	FIELD(TableScan, counts, FIELD_INLINE, .fields = count_fields),
	{0}};

static const Field parameter_fields[] = {
	FIELD(Parameter, type, FIELD_TEXT),
	FIELD(Parameter, value, FIELD_TEXT),
	{0}};

static const Field setting_fields[] = {
	FIELD(Setting, name, FIELD_TEXT, .required = true),
	FIELD(Setting, value, FIELD_TEXT, .required = true),
	{0}};

static const Field example_fields[] = {
	FIELD(Example, rows_removed, FIELD_COUNT),
	FIELD(Example, generic, FIELD_BOOL),
	ARRAY(Example, parameters, Parameter, parameter_fields, MAX_ITEMS),
	ARRAY(Example, settings, Setting, setting_fields, MAX_ITEMS),
	{0}};

static const Field statement_fields[] = {
	FIELD(Statement, statement_id, FIELD_COUNT, .required = true),
	FIELD(Statement, queryid, FIELD_BITS),
	FIELD(Statement, role, FIELD_NAME, .required = true),
	FIELD(Statement, query, FIELD_TEXT, .required = true),
	FIELD(Statement, parent, FIELD_TEXT),
	FIELD(Statement, parent_role, FIELD_NAME),
	FIELD(Statement, callers, FIELD_STRINGS, .limit = MAX_CALLERS),
	FIELD(Statement, inert, FIELD_BOOL),
	FIELD(Statement, code_run, FIELD_STRINGS),
	FIELD(Statement, cancelled, FIELD_COUNT),
	FIELD(Statement, microseconds, FIELD_COUNT),
	FIELD(Statement, pages, FIELD_COUNT),
	ARRAY(Statement, scans, TableScan, scan_fields, MAX_SCANS),
	FIELD(Statement, example, FIELD_OBJECT, .fields = example_fields, .size = sizeof(Example)),
	{0}};

static const Field index_fields[] = {
	FIELD(IndexDef, name, FIELD_NAME, .required = true),
	FIELD(IndexDef, method, FIELD_NAME, .required = true),
	ARRAY(IndexDef, keys, Key, key_fields, INDEX_MAX_KEYS),
	ARRAY(IndexDef, predicate, Term, term_fields, MAX_ITEMS),
	{0}};

static const Field column_fields[] = {
	FIELD(ColumnWrites, name, FIELD_NAME, .required = true),
	FIELD(ColumnWrites, updated, FIELD_COUNT),
	{0}};

static const Field table_fields[] = {
	FIELD(TableNote, schema, FIELD_NAME, .required = true),
	FIELD(TableNote, name, FIELD_NAME, .required = true),
	FIELD(TableNote, partitioned, FIELD_BOOL),
	ARRAY(TableNote, indexes, IndexDef, index_fields, MAX_ITEMS),
	FIELD(TableNote, inserted, FIELD_COUNT),
	FIELD(TableNote, updated, FIELD_COUNT),
	FIELD(TableNote, deleted, FIELD_COUNT),
	ARRAY(TableNote, columns, ColumnWrites, column_fields, MAX_ITEMS),
	{0}};

const Field record_fields[] = {
	FIELD(Record, id, FIELD_COUNT, .required = true),
	FIELD(Record, database, FIELD_NAME, .required = true),
	FIELD(Record, calls, FIELD_COUNT),
	FIELD(Record, first_seen, FIELD_COUNT),
	FIELD(Record, last_seen, FIELD_COUNT),
	FIELD(Record, statement, FIELD_OBJECT, .fields = statement_fields, .size = sizeof(Statement)),
	FIELD(Record, table, FIELD_OBJECT, .fields = table_fields, .size = sizeof(TableNote)),
	{0}};
/* clang-format on */

static const char *
term_flaw(const Term *term)
{
	bool needs_method = term_searchable(term) && term->kind != TERM_EXCEPT;

	if (term->kind != TERM_OTHER &&
		(term->key.name == NULL || (needs_method && term->method == NULL)))
		return "\"terms\" has one without a name or a method";
	return NULL;
}

static const char *
scan_flaw(const TableScan *scan)
{
	for (int k = 0; k < scan->norder; k++)
		if (scan->order[k].name == NULL)
			return "\"order\" has a key without a name";
	return NULL;
}

/* What is wrong with an object whose fields all have the right types, or NULL. */
const char *
fields_flaw(const Field *fields, const void *object)
{
	const Key *key = object;
	const Record *record = object;

	if (fields == term_fields)
		return term_flaw(object);
	if (fields == scan_fields)
		return scan_flaw(object);
	if (fields == key_fields && key->is_expression &&
		(key->name == NULL || !sql_is_enclosable(key->name)))
		return "\"name\" is not an expression";
	if (fields == statement_fields && ((const Statement *) object)->nscans == 0)
		return "\"scans\" is missing";
	if (fields == index_fields && ((const IndexDef *) object)->nkeys == 0)
		return "\"keys\" is missing";
	if (fields == record_fields && (record->statement != NULL) == (record->table != NULL))
		return "\"statement\" or \"table\" must be there, and not both";
	return NULL;
}
