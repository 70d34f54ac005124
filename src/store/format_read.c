/*
 * Reads records from JSON.
 *
 * It trusts nothing: what it returns can be used without further checks of its
 * structure.  It reads no catalog, since the saver has none.
 */
#include "store/format_read.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/numeric.h"

/* For messages: the record being read, from 1. */
static int record_number;

/* For messages: what is being read if it is not a record, such as "profile 3". */
static char other_part[32];

static void
refuse(const char *flaw)
{
	if (other_part[0] != '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is malformed: %s", other_part, flaw));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			record_number > 0
				? errmsg("evidence is malformed: in record %d, %s", record_number, flaw)
				: errmsg("evidence is malformed: %s", flaw),
			errhint("Give the result of idx_advice_export(), unchanged."));
}

static void
insist(bool holds, const char *field, const char *problem)
{
	if (!holds)
		refuse(psprintf("\"%s\" %s", field, problem));
}

static void
refuse_any(const Field *field, const char *flaw)
{
	insist(flaw == NULL, field->name, flaw);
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

	char *digits = numeric_normalize(value->val.numeric);
	char *end;
	int64 count = strtoi64(digits, &end, 10);

	insist(*end == '\0' && count >= 0 && count <= most, field, "is out of range");
	pfree(digits);
	return count;
}

static double
read_real(const JsonbValue *value, const char *field)
{
	insist(value->type == jbvNumeric, field, "is not a number");

	double real =
		DatumGetFloat8(DirectFunctionCall1(numeric_float8, NumericGetDatum(value->val.numeric)));

	insist(real >= -1 && real <= (double) MAX_COUNT, field, "is out of range");
	return real;
}

static int64
read_bits(const JsonbValue *value, const char *field)
{
	const char *digits = read_text(value, field);
	char *end;

	errno = 0;

	int64 bits = strtoi64(digits, &end, 10);

	insist(errno == 0 && end > digits && *end == '\0', field, "is not a number");
	return bits;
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

	refuse_any(field, field_length_flaw(field, count));
	if (field->type == FIELD_STRINGS || field->type == FIELD_VALUES)
		MEMBER(Strings, member, 0) = (Strings){count, NEW_ARRAY(const char *, count)};
	else if (field->type == FIELD_ARRAY)
	{
		MEMBER(char *, member, 0) = host_alloc(field->size * count);
		MEMBER(int, object, field->count_offset) = count;
	}
	for (int i = 0; i < count; i++)
	{
		JsonbValue *item = getIthJsonbValueFromContainer(array, i);

		if (field->type == FIELD_STRINGS)
			MEMBER(Strings, member, 0).items[i] = read_text(item, field->name);
		else if (field->type == FIELD_VALUES)
			MEMBER(Strings, member, 0).items[i] =
				item->type == jbvNull ? NULL : read_text(item, field->name);
		else if (field->type == FIELD_COUNTS)
			((int64_t *) member)[i] = read_count(item, field->name, MAX_COUNT);
		else
			read_fields(read_container(item, field->name, false), field->fields,
						MEMBER(char *, member, 0) + i * field->size);
		pfree(item);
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
		case FIELD_REAL:
			MEMBER(double, object, field->offset) = read_real(value, field->name);
			break;
		case FIELD_BITS:
			MEMBER(int64_t, object, field->offset) = read_bits(value, field->name);
			break;
		case FIELD_ENUM:
			MEMBER(unsigned, object, field->offset) = read_label(value, field);
			break;
		case FIELD_OBJECT:
			MEMBER(void *, object, field->offset) = host_alloc(field->size);
			read_fields(read_container(value, field->name, false), field->fields,
						MEMBER(void *, object, field->offset));
			break;
		case FIELD_STRINGS:
		case FIELD_VALUES:
		case FIELD_COUNTS:
		case FIELD_ARRAY:
			read_array(value, field, object);
			break;
		default:
			MEMBER(char *, object, field->offset) = read_text(value, field->name);
			refuse_any(field, field_text_flaw(field, MEMBER(char *, object, field->offset)));
	}
}

static void
read_fields(JsonbContainer *json, const Field *fields, void *object)
{
	check_stack_depth();
	for (const Field *field = fields; field->name != NULL; field++)
	{
		JsonbValue value;

		if (field->type == FIELD_INLINE)
			read_fields(json, field->fields, (char *) object + field->offset);
		else if (getKeyJsonValueFromContainer(json, field->name, (int) strlen(field->name),
											  &value) &&
				 (value.type != jbvNull || other_part[0] == '\0'))
			read_value(&value, field, object);
		else
			insist(!field->required, field->name, "is missing");
	}

	const char *flaw = fields_flaw(fields, object);

	if (flaw != NULL)
		refuse(flaw);
}

Jsonb *
format_parse(const char *text)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
}

/* The record's number, from 1, is for messages. */
Record
format_read(JsonbContainer *json, int number)
{
	Record record = {0};

	record_number = number;
	other_part[0] = '\0';
	insist(json != NULL && JsonContainerIsObject(json), "records", "holds something else");
	read_fields(json, record_fields, &record);
	return record;
}

/*
 * Reads an object that is not a record into zeroed memory.  Such objects are also
 * built by plain SQL, so a null is taken for a missing field.  "part" is for messages.
 */
void
format_read_object(const JsonbValue *json, const Field *fields, void *object, const char *part)
{
	strlcpy(other_part, part, sizeof(other_part));
	if (json->type != jbvBinary || !JsonContainerIsObject(json->val.binary.data))
		refuse("it is not an object");
	read_fields(json->val.binary.data, fields, object);
}

/* Raises an error unless this release can read the document. */
void
format_check_version(Jsonb *document)
{
	JsonbValue value = {.type = jbvNull};

	record_number = 0;
	other_part[0] = '\0';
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
}

/* A document's arrays of records, in the order in which they are numbered. */
typedef enum RecordArray
{
	ARRAY_RECORDS,
	ARRAY_AT_RISK,
	ARRAY_MEASURES,
	RECORD_ARRAYS
} RecordArray;

static const char *const array_names[] = {"records", AT_RISK_FIELD, MEASURES_FIELD};

/* Returns the array's length.  All but the first may be absent. */
static int
find_array(Jsonb *document, RecordArray which, JsonbContainer **array)
{
	Assert(which < RECORD_ARRAYS);

	const char *name = array_names[which];
	JsonbValue value;

	if (!getKeyJsonValueFromContainer(&document->root, name, (int) strlen(name), &value))
	{
		insist(which != ARRAY_RECORDS, name, "is missing");
		return 0;
	}
	*array = read_container(&value, name, true);
	return (int) JsonContainerSize(*array);
}

/* The number of records in a document.  Checks its version first. */
int
format_records(Jsonb *document)
{
	JsonbContainer *array;
	int count = 0;

	format_check_version(document);
	for (RecordArray which = 0; which < RECORD_ARRAYS; which++)
		count += find_array(document, which, &array);
	return count;
}

/* Reads one of them, counting from 0. */
Record
format_read_nth(Jsonb *document, int n)
{
	JsonbContainer *array = NULL;
	RecordArray which = 0;
	int position = n;

	for (int length; position >= (length = find_array(document, which, &array)); which++)
		position -= length;

	JsonbValue *item = getIthJsonbValueFromContainer(array, position);
	Record record = format_read(item->type == jbvBinary ? item->val.binary.data : NULL, n + 1);

	insist((which == ARRAY_MEASURES) == (record.measure != NULL), array_names[which],
		   "holds something else");
	insist(which != ARRAY_AT_RISK || record.statement != NULL, AT_RISK_FIELD, "holds a table");
	if (record.statement != NULL)
		record.statement->at_risk = which == ARRAY_AT_RISK;
	return record;
}
