/* The shared memory that holds the store, and who is attached to it. */
#ifndef IDXADVISE_STORE_SEGMENT_H
#define IDXADVISE_STORE_SEGMENT_H

#include "compat.h"

#include "port/atomics.h"
#include "storage/lwlock.h"

typedef enum SaverState
{
	SAVER_ABSENT,
	SAVER_NO_SLOT,
	SAVER_ASKED_FOR,
	SAVER_RUNNING,
	SAVER_FAILING
} SaverState;

typedef struct Segment
{
	LWLock load_lock;     /* held to read the file, and to change "loaded" */
	bool loaded;          /* the file has been read since the server started */
	bool file_in_the_way; /* one that could be neither read nor set aside */
	pg_atomic_uint32 saver_state;
	pg_atomic_uint64 saver_asked_at; /* a TimestampTz */
	Latch *saver_latch;
	int nprocesses;
	Oid databases[FLEXIBLE_ARRAY_MEMBER]; /* of each attached connection, by process number */
} Segment;

/* NULL until this process has attached. */
extern Segment *segment;

extern ErrorData *segment_attach(void);
extern void segment_require(void);
extern int segment_connections(Oid database);
extern void segment_wake_saver(void);

#endif
