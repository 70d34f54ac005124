/* Calling this extension's functions on the workers of a Citus cluster. */
#ifndef IDXADVISE_FAMILIES_CITUS_WORKERS_H
#define IDXADVISE_FAMILIES_CITUS_WORKERS_H

#include "families/citus.h"

typedef struct WorkerReply
{
	const char *worker; /* host:port */
	const char *text;
} WorkerReply;

extern bool speaks_for_workers(void);
extern List *call_on_workers(const char *call);
extern List *ask_about_shards(const char *subject);
extern int keep_ddl_local(void);

#endif
