/* Memory for the code that includes no server header.  The unit tests have their own. */
#include "compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/base.h"
#include "base/scratch.h"

/* That code has no other way to notice a cancel, and all its long loops allocate. */
void *
host_alloc(size_t size)
{
	CHECK_FOR_INTERRUPTS();
	return palloc_extended(size, MCXT_ALLOC_ZERO | MCXT_ALLOC_HUGE);
}

Scratch
scratch_begin(void)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "pg_idxadvise scratch", ALLOCSET_DEFAULT_SIZES);

	return (Scratch){memory, MemoryContextSwitchTo(memory)};
}

void
scratch_leave(Scratch scratch)
{
	MemoryContextSwitchTo(scratch.callers);
}

void
scratch_end(Scratch scratch)
{
	scratch_leave(scratch);
	MemoryContextDelete(scratch.memory);
}
