/* The indexes that recorded scans lack, in any database. */
#ifndef IDXADVISE_ADVISE_MISSING_H
#define IDXADVISE_ADVISE_MISSING_H

#include "compat.h"

#include "evidence/record.h"

typedef struct Missing
{
	const char *database;
	const TableNote *table;
	IndexDef index;   /* named */
	List *statements; /* Statement */
} Missing;

extern List *find_missing(const Evidence *evidence);

#endif
