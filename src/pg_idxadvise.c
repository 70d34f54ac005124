/* The module's entry, and what the model needs from its host. */
#include "compat.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "base/base.h"
#include "observe/hooks.h"
#include "config/settings.h"

PG_MODULE_MAGIC;

/* Touches no shared memory: the postmaster may be the one that is loading us. */
void
_PG_init(void)
{
	settings_define();
	hooks_install();
}

void *
host_alloc(size_t size)
{
	CHECK_FOR_INTERRUPTS();
	return palloc_extended(size, MCXT_ALLOC_ZERO | MCXT_ALLOC_HUGE);
}
