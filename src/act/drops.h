/* Finds the indexes that are not needed. */
#ifndef IDXADVISE_ACT_DROPS_H
#define IDXADVISE_ACT_DROPS_H

#include "compat.h"

typedef struct Drop
{
	Oid table;
	Oid index;
	const char *reason;
	int64 bytes;
	TimestampTz unused_since; /* 0 unless that is the reason */
	const char *ddl;
	const char *restore_ddl;
	Oid covered_by; /* of a duplicate or redundant one */
} Drop;

extern List *find_drops(void);

#endif
