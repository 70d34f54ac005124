/* Sets the stage for replays, and changes what they meet there. */
#ifndef IDXADVISE_PROVE_STAGE_H
#define IDXADVISE_PROVE_STAGE_H

#include "compat.h"

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "guard/guard.h"
#include "rollout/wanted.h"

/* What the replays of one proof share. */
typedef struct Stage
{
	bool writes;
	const Statement *rewritten; /* the statement whose rewrite is proved, or NULL */
	Snapshot snapshot;
	List *locked;          /* the tables that nobody else can write to */
	bool own_lock_timeout; /* the caller has set one */
	bool locking;
	TimestampTz last_word; /* on progress */
} Stage;

/* An index that a proof has built. */
typedef struct Built
{
	List *parts; /* the OIDs of the index and of its partitions */
	List *made;  /* of those, the ones with rows that did not exist before */
	int64 bytes;
} Built;

extern void stage_run(Stage *stage, GuardedWork work, void *argument);
extern void stage_lock(Stage *stage, const List *tables);
extern void stage_tell(Stage *stage, bool long_work, const char *work);
extern int64 stage_command(Stage *stage, const char *sql);
extern Built stage_build(Stage *stage, const Wanted *wanted, const char *ddl);
extern void stage_show(const Built *index, bool shown);

#endif
