/* The module's entry point. */
#include "compat.h"

#include "fmgr.h"

#include "config/settings.h"
#include "observe/hooks.h"

PG_MODULE_MAGIC;

/* Touches no shared memory: the postmaster may be the one that is loading us. */
void
_PG_init(void)
{
	settings_define();
	hooks_install();
}
