/* The plans of recorded statements, without and with an index that a user describes. */
#ifndef IDXADVISE_HYPOTHETICAL_EXPLAIN_H
#define IDXADVISE_HYPOTHETICAL_EXPLAIN_H

#include "hypothetical/replan.h"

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
