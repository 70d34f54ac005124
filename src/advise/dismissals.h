/* The indexes that users have turned down for good. */
#ifndef IDXADVISE_ADVISE_DISMISSALS_H
#define IDXADVISE_ADVISE_DISMISSALS_H

#include "compat.h"

typedef struct Dismissal
{
	const char *schema;
	const char *table;
	const char *ddl;    /* without a name, fully qualified, and the same however it was typed */
	const char *reason; /* may be NULL */
	const char *role;
	TimestampTz time;
} Dismissal;

extern List *dismissals_read(void);
extern void dismissal_save(const Dismissal *dismissal);
extern bool dismissal_delete(const char *ddl);

#endif
