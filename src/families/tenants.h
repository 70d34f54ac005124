/* Tables of one name and definition in the schemas of pg_idxadvise.tenant_schemas. */
#ifndef IDXADVISE_FAMILIES_TENANTS_H
#define IDXADVISE_FAMILIES_TENANTS_H

#include "compat.h"

#include "evidence/record.h"

/* The OIDs of the tenants' tables of one name, in the order in which their schemas were made. */
typedef struct Namesakes
{
	List *alike;   /* the given table among them */
	List *drifted; /* with another definition */
} Namesakes;

extern bool is_tenant_schema(const char *schema);
extern bool is_tenant_table(Oid relid);
extern uint64 tenant_definition(Oid relid);
extern uint64 index_definition_hash(Oid indexid);
extern uint64 tenant_index_definition(Oid indexid);
extern Oid first_tenant_like(Oid relid);
extern Oid first_tenant_named(const char *name);
extern Namesakes tenant_namesakes(Oid relid);
extern int count_lookalikes(Oid relid);
extern void tenants_forget(void);

#endif
