/*
 * Creates or attaches the store's memory, with or without a restart.
 *
 * A few bytes of the main shared memory, which the server keeps spare, hold the
 * handle of one pinned dynamic segment.  The segment is allocated whole and
 * never grows, so no later statement can fail for want of shared memory.
 */
#include "store/segment.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "settings.h"
#include "store/file.h"
#include "store/saver.h"
#include "store/store.h"

typedef struct Anchor
{
	dsm_handle handle;
	int tranche;
} Anchor;

Segment *segment = NULL;

static Size
segment_size(void)
{
	return CACHELINEALIGN(offsetof(Segment, databases) + sizeof(Oid) * MaxBackends);
}

static dsm_segment *
create(Anchor *anchor)
{
	Size size = Max((Size) setting_store_size * 1024, 2 * segment_size());
	dsm_segment *memory = dsm_create(size, 0);
	Segment *fresh = memset(dsm_segment_address(memory), 0, segment_size());

	anchor->tranche = LWLockNewTrancheId();
	LWLockInitialize(&fresh->file_lock, anchor->tranche);
	pg_atomic_init_u32(&fresh->saver_state, SAVER_ABSENT);
	fresh->nprocesses = MaxBackends;
	store_format((char *) fresh + segment_size(), size - segment_size(), anchor->tranche);
	dsm_pin_segment(memory);
	anchor->handle = dsm_segment_handle(memory);
	return memory;
}

/* The caller holds AddinShmemInitLock. */
static Segment *
create_or_attach(void)
{
	bool found;
	Anchor *anchor = ShmemInitStruct(LIBRARY_NAME, sizeof(Anchor), &found);

	if (!found)
		anchor->handle = DSM_HANDLE_INVALID;

	dsm_segment *memory =
		anchor->handle == DSM_HANDLE_INVALID ? create(anchor) : dsm_attach(anchor->handle);

	if (memory == NULL)
		elog(ERROR, "the segment is gone");
	LWLockRegisterTranche(anchor->tranche, LIBRARY_NAME);
	dsm_pin_mapping(memory);
	return dsm_segment_address(memory);
}

static void
detach(int code, Datum unused)
{
	/* A single-user server has no worker. */
	if (!IsUnderPostmaster)
		file_save();
	segment->databases[MyProcNumber] = InvalidOid;
}

/*
 * Returns NULL, or why there is no store.  It raises no error and needs no
 * subtransaction, which parallel mode would forbid.
 */
const char *
segment_attach(void)
{
	if (segment != NULL)
		return NULL;

	MemoryContext context = CurrentMemoryContext;
	ResourceOwner callers = CurrentResourceOwner;
	const char *volatile failure = NULL;

	CurrentResourceOwner = ResourceOwnerCreate(NULL, LIBRARY_NAME);
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);

	uint32 holdoff = InterruptHoldoffCount;

	PG_TRY();
	{
		segment = create_or_attach();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		failure = CopyErrorData()->message;
		FlushErrorState();
		InterruptHoldoffCount = holdoff; /* an error zeroes it, and the lock counts on it */
		ResourceOwnerRelease(CurrentResourceOwner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	}
	PG_END_TRY();
	LWLockRelease(AddinShmemInitLock);

	ResourceOwner ours = CurrentResourceOwner;

	CurrentResourceOwner = callers;
	ResourceOwnerDelete(ours);
	if (failure != NULL)
		return failure;

	store_use((char *) segment + segment_size());
	segment->databases[MyProcNumber] = MyDatabaseId;
	before_shmem_exit(detach, 0);
	saver_start();
	return NULL;
}

/* For functions that the user called: attaches, and has the saved evidence loaded. */
void
segment_require(void)
{
	const char *failure = segment_attach();

	if (failure != NULL)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("pg_idxadvise could not get its shared memory: %s", failure),
				errhint("Free some shared memory, or lower pg_idxadvise.store_size."));
	saver_start();
	file_load();
}

/* Those attached in a database, or in any if it is InvalidOid. */
int
segment_connections(Oid database)
{
	int count = 0;

	for (int i = 0; i < segment->nprocesses; i++)
	{
		Oid attached = ((volatile Oid *) segment->databases)[i];

		count += OidIsValid(attached) && (!OidIsValid(database) || attached == database);
	}
	return count;
}
