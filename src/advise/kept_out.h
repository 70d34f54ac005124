/* Indexes that are not to be advised, however much they would help. */
#ifndef IDXADVISE_ADVISE_KEPT_OUT_H
#define IDXADVISE_ADVISE_KEPT_OUT_H

#include "advise/advising.h"

typedef struct KeptOut
{
	const char *schema;
	const char *table;
	const char *ddl; /* with names as guard_fix_deparsing() finds them */
	Verdict verdict; /* of the statements that it would serve */
	const char *why; /* the detail of that verdict */
} KeptOut;

extern List *kept_out_indexes(void);
extern void keep_out(TableProfile *table, const List *kept_out);

#endif
