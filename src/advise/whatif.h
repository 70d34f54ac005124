/* The plans of recorded statements, without and with an index that a user describes. */
#ifndef IDXADVISE_ADVISE_WHATIF_H
#define IDXADVISE_ADVISE_WHATIF_H

#include "advise/replan.h"

typedef struct WhatIf
{
	const Statement *statement;
	const char *failure; /* why it could not be planned; NULL if it could */
	Replan before;
	Replan after;
	bool index_used;
} WhatIf;

extern List *what_if(const Evidence *evidence, const char *ddl);

#endif
