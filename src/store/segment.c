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
#include "storage/latch.h"
#include "storage/shmem.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "config/settings.h"
#include "store/store.h"

/*
 * Installing a release leaves the segment of the one before in a running
 * server.  Change this with the segment, the store or the meaning of a cell.
 */
#define LAYOUT LIBRARY_NAME " layout 3"

typedef struct Anchor
{
	NameData layout;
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

	anchor->tranche = LWLockNewTrancheId(LIBRARY_NAME);
	LWLockInitialize(&fresh->load_lock, anchor->tranche);
	pg_atomic_init_u32(&fresh->saver_state, SAVER_ABSENT);
	pg_atomic_init_u64(&fresh->saver_asked_at, 0);
	fresh->nprocesses = MaxBackends;
	store_format((char *) fresh + segment_size(), size - segment_size(), anchor->tranche);
	dsm_pin_segment(memory);
	namestrcpy(&anchor->layout, LAYOUT);
	anchor->handle = dsm_segment_handle(memory);
	return memory;
}

static void
detach(dsm_segment *memory, Datum unused)
{
	((Segment *) dsm_segment_address(memory))->databases[MyProcNumber] = InvalidOid;
}

/* The caller holds AddinShmemInitLock. */
static Segment *
create_or_attach(void)
{
	bool found;
	Anchor *anchor = ShmemInitStruct(LIBRARY_NAME, sizeof(Anchor), &found);

	if (!found)
		anchor->handle = DSM_HANDLE_INVALID;
	if (anchor->handle != DSM_HANDLE_INVALID && namestrcmp(&anchor->layout, LAYOUT) != 0)
		ereport(ERROR, errmsg("another release of the library has made the store"),
				errhint("Restart the server."));

	dsm_segment *memory =
		anchor->handle == DSM_HANDLE_INVALID ? create(anchor) : dsm_attach(anchor->handle);

	if (memory == NULL)
		elog(ERROR, "the segment is gone");
	tranche_name_in_process(anchor->tranche, LIBRARY_NAME);
	on_dsm_detach(memory, detach, 0);
	dsm_pin_mapping(memory);
	return dsm_segment_address(memory);
}

/*
 * Returns NULL, or why there is no store.  It raises no error and needs no
 * subtransaction, which parallel mode would forbid.
 */
ErrorData *
segment_attach(void)
{
	if (segment != NULL)
		return NULL;

	MemoryContext context = CurrentMemoryContext;
	ResourceOwner callers = CurrentResourceOwner;
	ErrorData *volatile failure = NULL;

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
		failure = CopyErrorData();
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
	return NULL;
}

/* Attaches or raises an error. */
void
segment_require(void)
{
	const ErrorData *failure = segment_attach();

	if (failure != NULL)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
				errmsg("pg_idxadvise could not get its shared memory: %s", failure->message),
				failure->hint != NULL
					? errhint("%s", failure->hint)
					: errhint("Free some shared memory, or lower pg_idxadvise.store_size."));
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

/* Asks for a save now, so that a crash does not undo a reset or an import. */
void
segment_wake_saver(void)
{
	Latch *latch = *(Latch *volatile *) &segment->saver_latch;

	if (latch != NULL)
		SetLatch(latch);
}
