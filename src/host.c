/* What the code that includes no server header needs from the server.  Unit tests have their own.
 */
#include "compat.h"

#include "miscadmin.h"

#include "base/base.h"

/* That code has no other way to notice a cancel, and all its long loops allocate. */
void *
host_alloc(size_t size)
{
	CHECK_FOR_INTERRUPTS();
	return palloc_extended(size, MCXT_ALLOC_ZERO | MCXT_ALLOC_HUGE);
}
