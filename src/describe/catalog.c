/* Names a relation as SQL. */
#include "describe/catalog.h"

#include "utils/lsyscache.h"

#include "describe/deparse.h"

/* A relation that is not locked may have been dropped, and that is an error. */
const char *
qualified_name(Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	return quote_name(get_namespace_name(get_rel_namespace(relid)), name);
}
