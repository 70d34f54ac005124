/* Reads the arguments of the SQL functions.  None is strict, so that a null gets a clear error. */
#include "api/arguments.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "guard/guard.h"

Datum
required_argument(FunctionCallInfo fcinfo, int position, const char *name, const char *hint)
{
	if (PG_ARGISNULL(position))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s is null", name),
				errhint("%s", hint));
	return PG_GETARG_DATUM(position);
}

/* Reads the first argument, which is the text of a statement. */
char *
statement_argument(FunctionCallInfo fcinfo, const char *name)
{
	return TextDatumGetCString(
		required_argument(fcinfo, 0, name, "Give the text of one statement."));
}

/* Reads an argument of type text[] as a list of strings.  A null array is an empty list. */
List *
text_list(FunctionCallInfo fcinfo, int position)
{
	Datum *items;
	int count = 0;
	List *texts = NIL;

	/* Without a place for nulls, this raises an error if an element is one. */
	if (!PG_ARGISNULL(position))
		deconstruct_array(PG_GETARG_ARRAYTYPE_P(position), TEXTOID, -1, false, TYPALIGN_INT, &items,
						  NULL, &count);
	for (int i = 0; i < count; i++)
		texts = lappend(texts, TextDatumGetCString(items[i]));
	return texts;
}

static void
parse_size(void *size)
{
	*(Datum *) size = DirectFunctionCall1(pg_size_bytes, *(Datum *) size);
}

/* Reads max_indexes and max_size, the first two arguments.  A null means no limit. */
Limits
limits_of(FunctionCallInfo fcinfo)
{
	Limits limits = {PG_ARGISNULL(0) ? INT_MAX : PG_GETARG_INT32(0), INFINITY};

	if (limits.indexes < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_indexes is negative: %d", limits.indexes),
				errhint("Give the most indexes that you want, or leave it out for no limit."));
	if (PG_ARGISNULL(1))
		return limits;

	Datum size = PG_GETARG_DATUM(1);

	if (guard_try(parse_size, &size) != NULL || DatumGetInt64(size) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_size is not a size: \"%s\"", text_to_cstring(PG_GETARG_TEXT_PP(1))),
				errhint("Give a size such as '500 MB', in bytes, kB, MB, GB or TB."));
	limits.bytes = (double) DatumGetInt64(size);
	return limits;
}
