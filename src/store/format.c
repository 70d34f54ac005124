/*
 * Writes and reads records, from one table of fields for each type.
 *
 * A field that has its zero value is left out.  Reading trusts nothing: what it
 * returns can be used without further checks of its structure.  It reads no
 * catalog, since the saver has none.
 */
#include "store/format.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/numeric.h"

#include "model/sql_text.h"

/* Exact in any JSON reader, and far from overflowing when summed. */
#define MAX_COUNT (INT64CONST(1) << 53)
#define MAX_ITEMS 10000

typedef enum FieldType
{
	FIELD_TEXT,
	FIELD_NAME,     /* text that fits a name */
	FIELD_SQL_NAME, /* text that goes into DDL as it is */
	FIELD_STRINGS,
	FIELD_BOOL,
	FIELD_INT,
	FIELD_COUNT,
	FIELD_COUNTS, /* a fixed array */
	FIELD_BITS,   /* 64 of them, as a decimal string */
	FIELD_ENUM,
	FIELD_INLINE, /* a struct whose fields stand among its parent's */
	FIELD_OBJECT, /* a pointer to a struct */
	FIELD_ARRAY
} FieldType;

typedef struct Field
{
	const char *name;
	size_t offset;
	FieldType type;
	bool required;
	int limit; /* of an int, or of an array's length */
	const char *const *labels;
	const struct Field *fields;
	size_t size;
	size_t count_offset;
} Field;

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
	FIELD(Statement, callers, FIELD_STRINGS),
	FIELD(Statement, inert, FIELD_BOOL),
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
	ARRAY(IndexDef, included, Key, key_fields, INDEX_MAX_KEYS),
	ARRAY(IndexDef, predicate, Term, term_fields, MAX_ITEMS),
	FIELD(IndexDef, unique, FIELD_BOOL),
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

static const Field record_fields[] = {
	FIELD(Record, id, FIELD_COUNT, .required = true),
	FIELD(Record, database, FIELD_NAME, .required = true),
	FIELD(Record, calls, FIELD_COUNT),
	FIELD(Record, first_seen, FIELD_COUNT),
	FIELD(Record, last_seen, FIELD_COUNT),
	FIELD(Record, statement, FIELD_OBJECT, .fields = statement_fields, .size = sizeof(Statement)),
	FIELD(Record, table, FIELD_OBJECT, .fields = table_fields, .size = sizeof(TableNote)),
	{0}};
/* clang-format on */

#define MEMBER(type, base, offset) (*(type *) ((char *) (base) + (offset)))

static void write_object(StringInfo json, const Field *fields, const void *object);

static bool
is_zero(const Field *field, const void *object)
{
	switch (field->type)
	{
		case FIELD_STRINGS:
			return MEMBER(Strings, object, field->offset).count == 0;
		case FIELD_BOOL:
			return !MEMBER(bool, object, field->offset);
		case FIELD_INT:
			return MEMBER(int, object, field->offset) == 0;
		case FIELD_ENUM:
			return MEMBER(unsigned, object, field->offset) == 0;
		case FIELD_COUNT:
		case FIELD_COUNTS: /* filled from the front */
		case FIELD_BITS:
			return MEMBER(int64_t, object, field->offset) == 0;
		case FIELD_ARRAY:
			return MEMBER(int, object, field->count_offset) == 0;
		default:
			return MEMBER(void *, object, field->offset) == NULL;
	}
}

static void
write_count(StringInfo json, int64 count)
{
	appendStringInfo(json, INT64_FORMAT, Min(Max(count, 0), MAX_COUNT));
}

static void
write_array(StringInfo json, const Field *field, const void *object)
{
	const char *member = (const char *) object + field->offset;
	int count = field->type == FIELD_STRINGS  ? MEMBER(Strings, member, 0).count
				: field->type == FIELD_COUNTS ? field->limit
											  : MEMBER(int, object, field->count_offset);

	appendStringInfoChar(json, '[');
	for (int i = 0; i < count; i++)
	{
		appendStringInfoString(json, i > 0 ? "," : "");
		if (field->type == FIELD_STRINGS)
			escape_json(json, MEMBER(Strings, member, 0).items[i]);
		else if (field->type == FIELD_COUNTS)
			write_count(json, ((const int64_t *) member)[i]);
		else
			write_object(json, field->fields, MEMBER(char *, member, 0) + i * field->size);
	}
	appendStringInfoChar(json, ']');
}

static void
write_value(StringInfo json, const Field *field, const void *object)
{
	switch (field->type)
	{
		case FIELD_BOOL:
			appendStringInfoString(json, "true");
			break;
		case FIELD_INT:
			write_count(json, MEMBER(int, object, field->offset));
			break;
		case FIELD_COUNT:
			write_count(json, MEMBER(int64_t, object, field->offset));
			break;
		case FIELD_BITS:
			appendStringInfo(json, "\"" INT64_FORMAT "\"", MEMBER(int64, object, field->offset));
			break;
		case FIELD_ENUM:
			escape_json(json, field->labels[MEMBER(unsigned, object, field->offset)]);
			break;
		case FIELD_OBJECT:
			write_object(json, field->fields, MEMBER(void *, object, field->offset));
			break;
		case FIELD_STRINGS:
		case FIELD_COUNTS:
		case FIELD_ARRAY:
			write_array(json, field, object);
			break;
		default:
			escape_json(json, MEMBER(char *, object, field->offset));
	}
}

static void
write_fields(StringInfo json, const Field *fields, const void *object)
{
	for (const Field *field = fields; field->name != NULL; field++)
		if (field->type == FIELD_INLINE)
			write_fields(json, field->fields, (const char *) object + field->offset);
		else if (field->required || !is_zero(field, object))
		{
			appendStringInfo(json, "%s\"%s\":", json->data[json->len - 1] == '{' ? "" : ",",
							 field->name);
			write_value(json, field, object);
		}
}

static void
write_object(StringInfo json, const Field *fields, const void *object)
{
	appendStringInfoChar(json, '{');
	write_fields(json, fields, object);
	appendStringInfoChar(json, '}');
}

void
format_write(StringInfo json, const Record *record)
{
	write_object(json, record_fields, record);
}

/* For messages: the record being read, from 1. */
static int record_number;

static void
insist(bool holds, const char *field, const char *problem)
{
	if (!holds)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				record_number > 0 ? errmsg("evidence is malformed: in record %d, \"%s\" %s",
										   record_number, field, problem)
								  : errmsg("evidence is malformed: \"%s\" %s", field, problem),
				errhint("Give the result of idx_advice_export(), unchanged."));
}

static char *
read_text(const JsonbValue *value, const char *field)
{
	insist(value->type == jbvString, field, "is not a string");
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static int64
read_count(const JsonbValue *value, const char *field, int64 most)
{
	insist(value->type == jbvNumeric, field, "is not a number");

	const char *digits = numeric_normalize(value->val.numeric);
	char *end;
	int64 count = strtoi64(digits, &end, 10);

	insist(*end == '\0' && count >= 0 && count <= most, field, "is out of range");
	return count;
}

static JsonbContainer *
read_container(const JsonbValue *value, const char *field, bool array)
{
	insist(value->type == jbvBinary && (JsonContainerIsArray(value->val.binary.data) != 0) == array,
		   field, array ? "is not an array" : "is not an object");
	return value->val.binary.data;
}

static void read_fields(JsonbContainer *json, const Field *fields, void *object);

static void
read_array(const JsonbValue *value, const Field *field, void *object)
{
	JsonbContainer *array = read_container(value, field->name, true);
	int count = (int) JsonContainerSize(array);
	char *member = (char *) object + field->offset;

	insist(count <= (field->limit > 0 ? field->limit : MAX_ITEMS), field->name, "is too long");
	if (field->type == FIELD_STRINGS)
		MEMBER(Strings, member, 0) = (Strings){count, MODEL_NEW(const char *, count)};
	else if (field->type == FIELD_ARRAY)
	{
		MEMBER(char *, member, 0) = model_alloc(field->size * count);
		MEMBER(int, object, field->count_offset) = count;
	}
	for (int i = 0; i < count; i++)
	{
		const JsonbValue *item = getIthJsonbValueFromContainer(array, i);

		if (field->type == FIELD_STRINGS)
			MEMBER(Strings, member, 0).items[i] = read_text(item, field->name);
		else if (field->type == FIELD_COUNTS)
			((int64_t *) member)[i] = read_count(item, field->name, MAX_COUNT);
		else
			read_fields(read_container(item, field->name, false), field->fields,
						MEMBER(char *, member, 0) + i * field->size);
	}
}

static unsigned
read_label(const JsonbValue *value, const Field *field)
{
	const char *label = read_text(value, field->name);
	unsigned number = 0;

	while (field->labels[number] != NULL && strcmp(field->labels[number], label) != 0)
		number++;
	insist(field->labels[number] != NULL, field->name, "has an unknown value");
	return number;
}

static void
read_value(const JsonbValue *value, const Field *field, void *object)
{
	char *text;

	switch (field->type)
	{
		case FIELD_BOOL:
			insist(value->type == jbvBool, field->name, "is not a boolean");
			MEMBER(bool, object, field->offset) = value->val.boolean;
			break;
		case FIELD_INT:
			MEMBER(int, object, field->offset) = (int) read_count(value, field->name, field->limit);
			break;
		case FIELD_COUNT:
			MEMBER(int64_t, object, field->offset) = read_count(value, field->name, MAX_COUNT);
			break;
		case FIELD_BITS:
			MEMBER(int64_t, object, field->offset) =
				strtoi64(read_text(value, field->name), &text, 10);
			insist(*text == '\0', field->name, "is not a number");
			break;
		case FIELD_ENUM:
			MEMBER(unsigned, object, field->offset) = read_label(value, field);
			break;
		case FIELD_OBJECT:
			MEMBER(void *, object, field->offset) = model_alloc(field->size);
			read_fields(read_container(value, field->name, false), field->fields,
						MEMBER(void *, object, field->offset));
			break;
		case FIELD_STRINGS:
		case FIELD_COUNTS:
		case FIELD_ARRAY:
			read_array(value, field, object);
			break;
		default:
			text = MEMBER(char *, object, field->offset) = read_text(value, field->name);
			insist(field->type != FIELD_NAME ||
					   (text[0] != '\0' &&
						strlen(text) < (size_t) NAMEDATALEN * MAX_CONVERSION_GROWTH),
				   field->name, "is not a name");
			insist(field->type != FIELD_SQL_NAME || sql_is_name(text), field->name,
				   "is not a name");
	}
}

/* What the types of the fields do not already ensure. */
static void
check_object(const Field *fields, const void *object)
{
	const Key *key = object;
	const Term *term = object;
	const TableScan *scan = object;
	const IndexDef *index = object;
	const Record *record = object;

	if (fields == key_fields && key->is_expression)
		insist(key->name != NULL && sql_is_enclosable(key->name), "name", "is not an expression");
	else if (fields == term_fields && term->kind != TERM_OTHER)
		insist(term->key.name != NULL &&
				   (!term_searchable(term) || term->kind == TERM_EXCEPT || term->method != NULL),
			   "terms", "has one without a name or a method");
	else if (fields == scan_fields)
		for (int k = 0; k < scan->norder; k++)
			insist(scan->order[k].name != NULL, "order", "has a key without a name");
	else if (fields == statement_fields)
		insist(((const Statement *) object)->nscans > 0, "scans", "is missing");
	else if (fields == index_fields)
		insist(index->nkeys > 0, "keys", "is missing");
	else if (fields == record_fields)
		insist((record->statement != NULL) != (record->table != NULL), "statement",
			   "or \"table\" must be there, and not both");
}

static void
read_fields(JsonbContainer *json, const Field *fields, void *object)
{
	for (const Field *field = fields; field->name != NULL; field++)
	{
		JsonbValue value;

		if (field->type == FIELD_INLINE)
			read_fields(json, field->fields, (char *) object + field->offset);
		else if (getKeyJsonValueFromContainer(json, field->name, (int) strlen(field->name), &value))
			read_value(&value, field, object);
		else
			insist(!field->required, field->name, "is missing");
	}
	check_object(fields, object);
}

/* The number, from 1, is for messages. */
Record
format_read(JsonbContainer *json, int number)
{
	Record record = {0};

	record_number = number;
	insist(json != NULL && JsonContainerIsObject(json), "records", "holds something else");
	read_fields(json, record_fields, &record);
	return record;
}

/* The array of records of a whole document, if this release can read them. */
JsonbContainer *
format_records(Jsonb *document)
{
	JsonbValue value;

	record_number = 0;
	insist(JB_ROOT_IS_OBJECT(document) &&
			   getKeyJsonValueFromContainer(&document->root, "format", strlen("format"), &value),
		   "format", "is missing");

	int64 version = read_count(&value, "format", MAX_COUNT);

	insist(version > 0, "format", "is out of range");
	if (version > FORMAT_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("evidence is in format " INT64_FORMAT
					   ", newer than format %d, which this release reads",
					   version, FORMAT_VERSION),
				errhint("Upgrade pg_idxadvise on this server."));
	insist(getKeyJsonValueFromContainer(&document->root, "records", strlen("records"), &value),
		   "records", "is missing");
	return read_container(&value, "records", true);
}
