/* The memory that the code shared with the server takes in the client. */
#include "cli/client.h"

#include "base/base.h"
#include "cli/common/scratch.h"

typedef struct ScratchBlock
{
	struct ScratchBlock *next;
	double content[];
} ScratchBlock;

static ScratchBlock *scratch = NULL;

/* What that code returns, such as span_text() or counted(), lasts until scratch_reset(). */
void *
host_alloc(size_t size)
{
	ScratchBlock *block = pg_malloc0(sizeof(ScratchBlock) + size);

	block->next = scratch;
	scratch = block;
	return block->content;
}

void
scratch_reset(void)
{
	for (ScratchBlock *next; scratch != NULL; scratch = next)
	{
		next = scratch->next;
		pg_free(scratch);
	}
}
