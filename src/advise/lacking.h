/* The indexes that recorded scans lack, in any database. */
#ifndef IDXADVISE_ADVISE_LACKING_H
#define IDXADVISE_ADVISE_LACKING_H

#include "compat.h"

#include "model/record.h"

typedef struct Lacking
{
	const char *database;
	const TableNote *table;
	IndexDef index;   /* named */
	List *statements; /* Statement */
} Lacking;

extern List *find_lacking(const Evidence *evidence);

#endif
