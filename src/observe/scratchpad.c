/*
 * Lends one block of memory to one statement at a time.
 *
 * A quick statement nearly fills the first block of its executor's memory, so a few probes
 * there would cost it a malloc and a free.  Other statements, and whatever does not fit, do use
 * the executor's memory.
 */
#include "observe/scratchpad.h"

static PGAlignedBlock pad;
static const EState *borrower = NULL;
static Size used;

static void
give_back(void *unused)
{
	borrower = NULL;
}

/* Zeroed memory that lasts as long as the executor's, and through its later reset callbacks. */
void *
scratchpad_alloc(const EState *estate, Size size)
{
	static MemoryContextCallback at_end = {.func = give_back};

	if (borrower == NULL)
	{
		MemoryContextRegisterResetCallback(estate->es_query_cxt, &at_end);
		borrower = estate;
		used = 0;
	}
	if (borrower != estate || used + size > sizeof(pad))
		return MemoryContextAllocZero(estate->es_query_cxt, size);
	used += MAXALIGN(size);
	return memset(pad.data + used - MAXALIGN(size), 0, size);
}
