/*
 * Memory for a piece of work that leaves much garbage.  Advising thousands of
 * statements would otherwise hold all of it until the call ends.
 *
 * Between scratch_begin and scratch_leave, all is allocated in the scratch memory.
 * What is to be kept is then copied, before scratch_end frees it.  After an error
 * it goes with the caller's memory.  The host provides these functions.
 */
#ifndef IDXADVISE_BASE_SCRATCH_H
#define IDXADVISE_BASE_SCRATCH_H

typedef struct Scratch
{
	struct MemoryContextData *memory;
	struct MemoryContextData *callers;
} Scratch;

extern Scratch scratch_begin(void);
extern void scratch_leave(Scratch scratch);

/* Leaves it too, if the caller has not. */
extern void scratch_end(Scratch scratch);

#endif
