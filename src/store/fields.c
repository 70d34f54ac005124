/*
 * Defines the evidence format: the fields of each type, and the rules among them.
 *
 * Releases must read each other's evidence.  A field can be added if a reader
 * that passes it over is not misled; any other change needs a new FORMAT_VERSION.
 */
#include "store/fields.h"

#include "datatype/timestamp.h"
#include "mb/pg_wchar.h"

#include "evidence/record.h"
#include "sqltext/sql_text.h"

#define MAX_DAY ((int) (MAX_COUNT / USECS_PER_DAY))

/* clang-format off */
/* The labels of each enum, by value.  A NULL follows the last. */
static const char *const kinds[] = {
	[QUAL_OTHER] = "other", [QUAL_EQUAL] = "equal", [QUAL_LIST] = "list", [QUAL_RANGE] = "range",
	[QUAL_PREFIX] = "prefix", [QUAL_MATCH] = "match", [QUAL_EXCEPT] = "except", [QUAL_NULL] = "null",
	[QUAL_NOT_NULL] = "not_null", [QUAL_TRUE] = "true", [QUAL_FALSE] = "false", NULL};
static const char *const obstacles[] = {
	[OBSTACLE_NONE] = "none", [OBSTACLE_FORM] = "form", [OBSTACLE_OPERATOR] = "operator",
	[OBSTACLE_VOLATILE] = "volatile", [OBSTACLE_ROW_SECURITY] = "row_security",
	[OBSTACLE_UNTRUSTED] = "untrusted", [OBSTACLE_TRIGRAMS] = "trigrams", NULL};
static const char *const sources[] = {
	[SOURCE_CONSTANT] = "constant", [SOURCE_PARAMETER] = "parameter", [SOURCE_JOIN] = "join", NULL};
const char *const origin_names[] = {
	[ORIGIN_OBSERVED] = "observed", [ORIGIN_LOGGED] = "logged", [ORIGIN_COUNTED] = "counted",
	[ORIGIN_ESTIMATED] = "estimated", [ORIGIN_GUESSED] = "guessed", [ORIGIN_DOUBTFUL] = "doubtful", NULL};
static const char *const scan_types[] = {
	[SCAN_SEQUENTIAL] = "sequential", [SCAN_INDEX] = "index", [SCAN_INDEX_ONLY] = "index_only",
	[SCAN_BITMAP] = "bitmap", NULL};

static const Field key_fields[] = {
	FIELD("name", Key, name, FIELD_TEXT),
	FIELD("is_expression", Key, is_expression, FIELD_BOOL),
	FIELD("columns", Key, columns, FIELD_STRINGS),
	FIELD("collation", Key, collation, FIELD_SQL_NAME),
	FIELD("opclass", Key, opclass, FIELD_SQL_NAME),
	FIELD("family", Key, family, FIELD_TEXT),
	FIELD("descending", Key, descending, FIELD_BOOL),
	FIELD("nulls_first", Key, nulls_first, FIELD_BOOL),
	{0}};

static const Field qual_fields[] = {
	FIELD("key", Qual, key, FIELD_INLINE, .fields = key_fields),
	ARRAY("later_keys", Qual, later_keys, Key, key_fields, MAX_ORDER_KEYS),
	FIELD("kind", Qual, kind, FIELD_ENUM, .labels = kinds),
	FIELD("obstacle", Qual, obstacle, FIELD_ENUM, .labels = obstacles),
	FIELD("method", Qual, method, FIELD_NAME),
	FIELD("families", Qual, families, FIELD_STRINGS),
	FIELD("operator", Qual, op, FIELD_TEXT),
	FIELD("type", Qual, type, FIELD_TEXT),
	FIELD("values", Qual, values, FIELD_STRINGS),
	FIELD("list_length", Qual, list_length, FIELD_INT, .limit = INT_MAX),
	FIELD("text", Qual, text, FIELD_TEXT),
	FIELD("source", Qual, source, FIELD_ENUM, .labels = sources),
	FIELD("varied", Qual, varied, FIELD_BOOL),
	FIELD("indexed", Qual, indexed, FIELD_BOOL),
	FIELD("join", Qual, join, FIELD_INT, .limit = MAX_JOINS),
	FIELD("either", Qual, or_clause, FIELD_INT, .limit = MAX_QUALS),
	FIELD("arm", Qual, arm, FIELD_INT, .limit = MAX_ARMS - 1),
	{0}};

static const Field count_fields[] = {
	FIELD("calls", ScanCounts, calls, FIELD_COUNT),
	FIELD("loops", ScanCounts, loops, FIELD_COUNT),
	FIELD("finished", ScanCounts, finished, FIELD_COUNT),
	FIELD("rows_read", ScanCounts, rows_read, FIELD_COUNT),
	FIELD("rows_passed", ScanCounts, rows_passed, FIELD_COUNT),
	FIELD("rows_wanted", ScanCounts, rows_wanted, FIELD_COUNT),
	FIELD("rows_kept", ScanCounts, rows_kept, FIELD_COUNT),
	FIELD("pages", ScanCounts, pages, FIELD_COUNT),
	FIELD("probes", ScanCounts, probes, FIELD_COUNTS, .limit = MAX_JOINS),
	FIELD("matches", ScanCounts, matches, FIELD_COUNTS, .limit = MAX_JOINS),
	{0}};

static const Field scan_fields[] = {
	FIELD("schema", TableScan, schema, FIELD_NAME, .required = true),
	FIELD("table", TableScan, table, FIELD_NAME, .required = true),
	FIELD("partition_schema", TableScan, partition_schema, FIELD_NAME),
	FIELD("partition", TableScan, partition, FIELD_NAME),
	FIELD("type", TableScan, type, FIELD_ENUM, .labels = scan_types),
	FIELD("index_name", TableScan, index_name, FIELD_NAME),
	FIELD("indexes", TableScan, indexes, FIELD_STRINGS),
	ARRAY("terms", TableScan, quals, Qual, qual_fields, MAX_QUALS),
	ARRAY("order", TableScan, order, Key, key_fields, MAX_ORDER_KEYS),
	FIELD("limited", TableScan, limited, FIELD_BOOL),
	FIELD("grouped", TableScan, grouped, FIELD_BOOL),
	FIELD("nearest", TableScan, nearest, FIELD_OBJECT, .fields = qual_fields, .size = sizeof(Qual)),
	FIELD("semi_joins", TableScan, semi_joins, FIELD_INT, .limit = (1 << MAX_JOINS) - 1),
	FIELD("columns", TableScan, columns, FIELD_STRINGS),
	FIELD("needs_table", TableScan, needs_table, FIELD_BOOL),
	FIELD("counts", TableScan, counts, FIELD_INLINE, .fields = count_fields),
	{0}};

static const Field parameter_fields[] = {
	FIELD("type", Parameter, type, FIELD_TEXT),
	FIELD("value", Parameter, value, FIELD_TEXT),
	{0}};

const Field setting_fields[] = {
	FIELD("name", Setting, name, FIELD_TEXT, .required = true),
	FIELD("value", Setting, value, FIELD_TEXT, .required = true),
	{0}};

static const Field example_fields[] = {
	FIELD("query", Example, query, FIELD_TEXT),
	FIELD("rows_fetched", Example, rows_fetched, FIELD_COUNT),
	FIELD("rows_removed", Example, rows_removed, FIELD_COUNT),
	FIELD("spilled_kb", Example, spilled_kb, FIELD_COUNT),
	FIELD("generic", Example, generic, FIELD_BOOL),
	ARRAY("parameters", Example, parameters, Parameter, parameter_fields, MAX_ITEMS),
	ARRAY("settings", Example, settings, Setting, setting_fields, MAX_ITEMS),
	{0}};

static const Field statement_fields[] = {
	FIELD("statement_id", Statement, statement_id, FIELD_COUNT, .required = true),
	FIELD("queryid", Statement, queryid, FIELD_BITS),
	FIELD("role", Statement, role, FIELD_NAME, .required = true),
	FIELD("query", Statement, query, FIELD_TEXT, .required = true),
	FIELD("parent", Statement, parent, FIELD_TEXT),
	FIELD("parent_role", Statement, parent_role, FIELD_NAME),
	FIELD("callers", Statement, callers, FIELD_STRINGS, .limit = MAX_CALLERS),
	FIELD("origin", Statement, origin, FIELD_ENUM, .labels = origin_names),
	FIELD("inert", Statement, inert, FIELD_BOOL),
	FIELD("code_run", Statement, code_run, FIELD_STRINGS),
	FIELD("cancelled", Statement, cancelled, FIELD_COUNT),
	FIELD("microseconds", Statement, microseconds, FIELD_COUNT),
	FIELD("pages", Statement, pages, FIELD_COUNT),
	ARRAY("scans", Statement, scans, TableScan, scan_fields, MAX_SCANS),
	FIELD("example", Statement, example, FIELD_OBJECT, .fields = example_fields, .size = sizeof(Example)),
	ARRAY("other_examples", Statement, other_examples, Example, example_fields, MAX_OTHER_EXAMPLES),
	FIELD("keys_vary", Statement, keys_vary, FIELD_BOOL),
	{0}};

static const Field index_fields[] = {
	FIELD("name", IndexDef, name, FIELD_NAME, .required = true),
	FIELD("method", IndexDef, method, FIELD_NAME, .required = true),
	ARRAY("keys", IndexDef, keys, Key, key_fields, INDEX_MAX_KEYS),
	ARRAY("predicate", IndexDef, predicate, Qual, qual_fields, MAX_ITEMS),
	{0}};

static const Field column_fields[] = {
	FIELD("name", ColumnWrites, name, FIELD_NAME, .required = true),
	FIELD("updated", ColumnWrites, updated, FIELD_COUNT),
	{0}};

static const Field table_fields[] = {
	FIELD("schema", TableNote, schema, FIELD_NAME, .required = true),
	FIELD("name", TableNote, name, FIELD_NAME, .required = true),
	FIELD("partitioned", TableNote, partitioned, FIELD_BOOL),
	ARRAY("indexes", TableNote, indexes, IndexDef, index_fields, MAX_ITEMS),
	FIELD("inserted", TableNote, inserted, FIELD_COUNT),
	FIELD("updated", TableNote, updated, FIELD_COUNT),
	FIELD("deleted", TableNote, deleted, FIELD_COUNT),
	ARRAY("columns", TableNote, columns, ColumnWrites, column_fields, MAX_ITEMS),
	{0}};

static const Field measured_index_fields[] = {
	FIELD("id", MeasuredIndex, id, FIELD_COUNT, .required = true),
	FIELD("name", MeasuredIndex, name, FIELD_NAME),
	FIELD("ddl", MeasuredIndex, ddl, FIELD_TEXT),
	FIELD("assigned", MeasuredIndex, assigned, FIELD_BOOL),
	FIELD("local", MeasuredIndex, local, FIELD_BOOL),
	FIELD("searched", MeasuredIndex, searched, FIELD_BOOL),
	{0}};

static const Field measured_table_fields[] = {
	FIELD("schema", MeasuredTable, schema, FIELD_NAME, .required = true),
	FIELD("name", MeasuredTable, name, FIELD_NAME, .required = true),
	FIELD("written", MeasuredTable, written, FIELD_BOOL),
	ARRAY("indexes", MeasuredTable, indexes, MeasuredIndex, measured_index_fields, MAX_ITEMS),
	{0}};

static const Field measure_fields[] = {
	FIELD("statement_id", Measure, statement_id, FIELD_COUNT),
	FIELD("role", Measure, role, FIELD_NAME),
	FIELD("query", Measure, query, FIELD_TEXT),
	FIELD("wasteful", Measure, wasteful, FIELD_COUNT),
	FIELD("microseconds", Measure, microseconds, FIELD_COUNT),
	FIELD("pages", Measure, pages, FIELD_COUNT),
	FIELD("rows_written", Measure, rows_written, FIELD_COUNT),
	ARRAY("tables", Measure, tables, MeasuredTable, measured_table_fields, MAX_ITEMS),
	FIELD("harmful", Measure, harmful, FIELD_BOOL),
	{0}};

const Field record_fields[] = {
	FIELD("id", Record, id, FIELD_COUNT, .required = true),
	FIELD("database", Record, database, FIELD_NAME, .required = true),
	FIELD("calls", Record, calls, FIELD_COUNT),
	FIELD("first_seen", Record, first_seen, FIELD_COUNT),
	FIELD("last_seen", Record, last_seen, FIELD_COUNT),
	FIELD("database_pages", Record, database_pages, FIELD_COUNT),
	FIELD("last_day", Record, last_day, FIELD_INT, .limit = MAX_DAY),
	FIELD("daily_calls", Record, daily_calls, FIELD_COUNTS, .limit = RECORD_DAYS),
	FIELD("measure", Record, measure, FIELD_OBJECT, .fields = measure_fields, .size = sizeof(Measure)),
	FIELD("statement", Record, statement, FIELD_OBJECT, .fields = statement_fields, .size = sizeof(Statement)),
	FIELD("table", Record, table, FIELD_OBJECT, .fields = table_fields, .size = sizeof(TableNote)),
	{0}};
/* clang-format on */

/* What is wrong with the value of a field that holds text, or NULL. */
const char *
field_text_flaw(const Field *field, const char *text)
{
	if (text == NULL)
		return "is missing";
	if (field->type == FIELD_NAME &&
		(text[0] == '\0' || strlen(text) >= (size_t) NAMEDATALEN * MAX_CONVERSION_GROWTH))
		return "is not a name";
	return field->type == FIELD_SQL_NAME && !sql_is_name(text) ? "is not a name" : NULL;
}

/* The same for the length of an array. */
const char *
field_length_flaw(const Field *field, int length)
{
	return length > (field->limit > 0 ? field->limit : MAX_ITEMS) ? "is too long" : NULL;
}

static const char *
qual_flaw(const Qual *qual)
{
	bool needs_method = qual_searchable(qual) && qual->kind != QUAL_EXCEPT;

	if (qual->kind != QUAL_OTHER &&
		(qual->key.name == NULL || (needs_method && qual->method == NULL)))
		return "\"terms\" has one without a name or a method";
	return NULL;
}

static const char *
scan_flaw(const TableScan *scan)
{
	for (int k = 0; k < scan->norder; k++)
		if (scan->order[k].name == NULL)
			return "\"order\" has a key without a name";
	if (scan->nearest != NULL && (scan->nearest->key.name == NULL || scan->nearest->op == NULL))
		return "\"nearest\" has no name or no operator";
	return NULL;
}

static const char *
statement_flaw(const Statement *statement)
{
	if (statement->nscans == 0)
		return "\"scans\" is missing";
	if (statement->nother_examples > 0 && statement->example == NULL)
		return "\"other_examples\" is there without \"example\"";
	for (int i = 0; i < statement->nother_examples; i++)
		if (statement->other_examples[i].query == NULL)
			return "\"other_examples\" has one without a query";
	return NULL;
}

static const char *
measure_flaw(const Measure *measure)
{
	if (measure->harmful && (measure->ntables != 1 || measure->tables[0].nindexes != 1 ||
							 measure->tables[0].indexes[0].ddl == NULL))
		return "\"harmful\" needs one table with one index";
	return NULL;
}

/* What is wrong with an object whose fields all have the right types, or NULL. */
const char *
fields_flaw(const Field *fields, const void *object)
{
	const Key *key = object;
	const Record *record = object;

	if (fields == qual_fields)
		return qual_flaw(object);
	if (fields == scan_fields)
		return scan_flaw(object);
	if (fields == key_fields && key->is_expression &&
		(key->name == NULL || !sql_is_enclosable(key->name)))
		return "\"name\" is not an expression";
	if (fields == statement_fields)
		return statement_flaw(object);
	if (fields == index_fields && ((const IndexDef *) object)->nkeys == 0)
		return "\"keys\" is missing";
	if (fields == measured_index_fields && (((const MeasuredIndex *) object)->name == NULL) !=
											   (((const MeasuredIndex *) object)->ddl == NULL))
		return "\"name\" and \"ddl\" go together";
	if (fields == measure_fields)
		return measure_flaw(object);
	if (fields == record_fields &&
		(record->statement != NULL) + (record->table != NULL) + (record->measure != NULL) != 1)
		return "\"statement\" or \"table\" must be there, and not both";
	return NULL;
}
