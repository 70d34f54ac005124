/* Appends to a JSON document.  The caller closes the objects and arrays that it opens. */
#include "report/put_json.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/json.h"
#include "utils/timestamp.h"

/* Appends JSON text as an object's member or, if the key is NULL, as an array's element. */
void
put_json(StringInfo json, const char *key, const char *value)
{
	if (json->len > 0 && strchr("{[", json->data[json->len - 1]) == NULL)
		appendStringInfoChar(json, ',');
	if (key != NULL)
		appendStringInfo(json, "\"%s\":", key);
	appendStringInfoString(json, value);
}

void
put_string(StringInfo json, const char *key, const char *text)
{
	put_json(json, key, text ? "" : "null");
	if (text != NULL)
		escape_json(json, text);
}

/* NAN stands for null. */
void
put_number(StringInfo json, const char *key, double number)
{
	put_json(json, key, isfinite(number) ? psprintf("%.15g", number) : "null");
}

void
put_bool(StringInfo json, const char *key, bool value)
{
	put_json(json, key, value ? "true" : "false");
}

/* 0 stands for null. */
void
put_time(StringInfo json, const char *key, TimestampTz time)
{
	put_string(json, key,
			   time ? JsonEncodeDateTime(NULL, TimestampTzGetDatum(time), TIMESTAMPTZOID, NULL)
					: NULL);
}

void
put_strings(StringInfo json, const char *key, const List *texts)
{
	put_json(json, key, "[");
	foreach_ptr (const char, text, texts)
		put_string(json, NULL, text);
	appendStringInfoChar(json, ']');
}
