/* The module's entry point. */
#include "compat.h"

#include "fmgr.h"

#include "config/settings.h"
#include "families/tenants.h"
#include "observe/hooks.h"
#include "observe/tables.h"

PG_MODULE_MAGIC;

static void
forget_families(void)
{
	tenants_forget();
	tables_forget();
}

/* Touches no shared memory: the postmaster may be the one that is loading us. */
void
_PG_init(void)
{
	settings_define(forget_families);
	hooks_install();
}
