/* The start and the results of the SQL functions. */
#ifndef IDXADVISE_API_ROWS_H
#define IDXADVISE_API_ROWS_H

#include "compat.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "api/arguments.h"

#define MAX_RESULT_COLUMNS 24

/* A result set.  Columns are added in order, and row_end finishes a row. */
typedef struct Rows
{
	ReturnSetInfo *set;
	int column;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
} Rows;

extern void api_begin(void);
extern Evidence evidence_to_advise_on(void);
extern void say_not_for_shards(const char *what);
extern Rows rows_begin(FunctionCallInfo fcinfo);
extern void row_add(Rows *rows, Datum value, bool present);
extern void row_add_text(Rows *rows, const char *text);
extern void row_add_int64(Rows *rows, int64 value);
extern Datum array_of(const Datum *items, int count, Oid type);
extern void row_add_array(Rows *rows, const Datum *items, int count, Oid type);
extern void row_add_strings(Rows *rows, const Strings *strings);
extern void row_add_text_list(Rows *rows, const List *texts);
extern void row_end(Rows *rows);

#endif
