/* Reads the arguments of the SQL functions. */
#ifndef IDXADVISE_API_ARGUMENTS_H
#define IDXADVISE_API_ARGUMENTS_H

#include "compat.h"

#include "search/workload.h"

extern Datum required_argument(FunctionCallInfo fcinfo, int position, const char *name,
							   const char *hint);
extern char *statement_argument(FunctionCallInfo fcinfo, const char *name);
extern List *text_list(FunctionCallInfo fcinfo, int position);
extern Limits limits_of(FunctionCallInfo fcinfo);

#endif
