/*
 * Writes records as JSON.  A field that has its zero value is left out.
 *
 * One record that could not be read back would cost every database its evidence,
 * so this raises an error for whatever the reader would refuse.
 */
#include "store/format_write.h"

#include "common/shortest_dec.h"
#include "utils/json.h"

static bool
is_zero(const Field *field, const void *object)
{
	Assert(field->type != FIELD_VALUES);
	switch (field->type)
	{
		case FIELD_STRINGS:
			return MEMBER(Strings, object, field->offset).count == 0;
		case FIELD_BOOL:
			return !MEMBER(bool, object, field->offset);
		case FIELD_INT:
			return MEMBER(int, object, field->offset) == 0;
		case FIELD_REAL:
			return MEMBER(double, object, field->offset) == 0;
		case FIELD_ENUM:
			return MEMBER(unsigned, object, field->offset) == 0;
		case FIELD_COUNTS:
			for (int i = 0; i < field->limit; i++)
				if (MEMBER(int64_t, object, field->offset + i * sizeof(int64_t)) != 0)
					return false;
			return true;
		case FIELD_COUNT:
		case FIELD_BITS:
			return MEMBER(int64_t, object, field->offset) == 0;
		case FIELD_ARRAY:
			return MEMBER(int, object, field->count_offset) == 0;
		default:
			return MEMBER(void *, object, field->offset) == NULL;
	}
}

static void
refuse_flaw(const char *field, const char *flaw)
{
	if (flaw != NULL)
		elog(ERROR, "evidence cannot be written: \"%s\" %s", field, flaw);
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

	refuse_flaw(field->name, field_length_flaw(field, count));
	appendStringInfoChar(json, '[');
	for (int i = 0; i < count; i++)
	{
		appendStringInfoString(json, i > 0 ? "," : "");
		if (field->type == FIELD_STRINGS)
			escape_json(json, MEMBER(Strings, member, 0).items[i]);
		else if (field->type == FIELD_COUNTS)
			write_count(json, ((const int64_t *) member)[i]);
		else
			format_write_object(json, field->fields, MEMBER(char *, member, 0) + i * field->size);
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
			write_count(json, Min(MEMBER(int, object, field->offset), field->limit));
			break;
		case FIELD_COUNT:
			write_count(json, MEMBER(int64_t, object, field->offset));
			break;
		case FIELD_REAL:
			appendStringInfoString(
				json, double_to_shortest_decimal(MEMBER(double, object, field->offset)));
			break;
		case FIELD_BITS:
			appendStringInfo(json, "\"" INT64_FORMAT "\"", MEMBER(int64, object, field->offset));
			break;
		case FIELD_ENUM:
			Assert(field->labels[MEMBER(unsigned, object, field->offset)] != NULL);
			escape_json(json, field->labels[MEMBER(unsigned, object, field->offset)]);
			break;
		case FIELD_OBJECT:
			format_write_object(json, field->fields, MEMBER(void *, object, field->offset));
			break;
		case FIELD_STRINGS:
		case FIELD_COUNTS:
		case FIELD_ARRAY:
			write_array(json, field, object);
			break;
		default:
			refuse_flaw(field->name, field_text_flaw(field, MEMBER(char *, object, field->offset)));
			escape_json(json, MEMBER(char *, object, field->offset));
	}
}

static void
write_fields(StringInfo json, const Field *fields, const void *object)
{
	const char *flaw = fields_flaw(fields, object);

	if (flaw != NULL)
		elog(ERROR, "evidence cannot be written: %s", flaw);
	for (const Field *field = fields; field->name != NULL; field++)
		if (field->type == FIELD_INLINE)
			write_fields(json, field->fields, (const char *) object + field->offset);
		else if (field->required || !is_zero(field, object))
		{
			appendStringInfoString(json, json->data[json->len - 1] == '{' ? "\"" : ",\"");
			appendStringInfoString(json, field->name);
			appendStringInfoString(json, "\":");
			write_value(json, field, object);
		}
}

void
format_write_object(StringInfo json, const Field *fields, const void *object)
{
	appendStringInfoChar(json, '{');
	write_fields(json, fields, object);
	appendStringInfoChar(json, '}');
}

void
format_write(StringInfo json, const Record *record)
{
	format_write_object(json, record_fields, record);
}
