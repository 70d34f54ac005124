/*
 * Finds the tables that tenants have in common.
 *
 * Their definition is their kind, their owner, and the names, types and collations of their
 * columns in any order.  The owner counts because advising runs the code that a table's owner
 * trusts, as that owner: no tenant may bring its code to the table of another.
 *
 * Nothing here takes a lock on a user's table, so any table that is returned may be gone.
 */
#include "families/tenants.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_index.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "config/settings.h"
#include "lookups.h"

typedef struct KnownTenant
{
	Oid relid;
	uint64 definition; /* 0 if it is not a tenant's table */
	Oid first;         /* of those like it; InvalidOid until that is asked */
} KnownTenant;

/* Any change to the catalog makes all of it out of date. */
static HTAB *known_tenants = NULL;
static bool out_of_date = false;

bool
is_tenant_schema(const char *schema)
{
	List *patterns;

	if (setting_tenant_schemas[0] == '\0' || schema == NULL)
		return false;
	SplitGUCList(pstrdup(setting_tenant_schemas), ',', &patterns);
	foreach_ptr (char, pattern, patterns)
		if (DatumGetBool(DirectFunctionCall2Coll(textlike, C_COLLATION_OID,
												 CStringGetTextDatum(schema),
												 CStringGetTextDatum(pattern))))
			return true;
	return false;
}

/* One scan of the catalog, where the syscache would make one for each column of each tenant. */
static uint64
columns_definition(Oid relid)
{
	Relation catalog = table_open(AttributeRelationId, AccessShareLock);
	ScanKeyData keys[2];
	uint64 sum = 0;

	ScanKeyInit(&keys[0], Anum_pg_attribute_attrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	ScanKeyInit(&keys[1], Anum_pg_attribute_attnum, BTGreaterStrategyNumber, F_INT2GT,
				Int16GetDatum(0));

	SysScanDesc scan =
		systable_beginscan(catalog, AttributeRelidNumIndexId, true, NULL, lengthof(keys), keys);

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Form_pg_attribute column = (Form_pg_attribute) GETSTRUCT(tuple);
		uint64 type = (uint64) column->atttypid << 32 | column->attcollation;

		if (!column->attisdropped)
			sum += hash_string(NameStr(column->attname), hash_combine64(type, column->atttypmod));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return sum;
}

/* A hash, whatever the schema.  0 for anything but a user's lasting table that is no partition. */
static uint64
table_definition(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(tuple))
		return 0;

	Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);
	bool counts = relid >= FirstNormalObjectId && !form->relispartition &&
				  form->relpersistence != RELPERSISTENCE_TEMP &&
				  (form->relkind == RELKIND_RELATION || form->relkind == RELKIND_MATVIEW ||
				   form->relkind == RELKIND_PARTITIONED_TABLE);
	uint64 hash = hash_string(NameStr(form->relname), (uint64) form->relowner << 8 | form->relkind);

	ReleaseSysCache(tuple);
	return counts ? (hash + columns_definition(relid)) | 1 : 0;
}

/*
 * A stored expression says where its parts stood in the DDL, which the schema's name shifts.  And
 * it has columns by number, which differs where a table once had a column that its like never did.
 */
static uint64
hash_tree(HeapTuple index, AttrNumber column, uint64 hash)
{
	Oid table = ((Form_pg_index) GETSTRUCT(index))->indrelid;
	bool isnull;
	Datum tree = SysCacheGetAttr(INDEXRELID, index, column, &isnull);
	const char *label = "";
	char *rest = NULL;

	if (isnull)
		return hash;
	for (char *word = strtok_r(TextDatumGetCString(tree), " }", &rest); word != NULL;
		 label = word, word = strtok_r(NULL, " }", &rest))
		if (strcmp(label, ":varattno") == 0)
			hash = hash_string(get_attname(table, (AttrNumber) strtol(word, NULL, 10), true), hash);
		else if (strcmp(label, ":varattnosyn") != 0 && strstr(label, "location") == NULL)
			hash = hash_string(word, hash);
	return hash;
}

/* Whatever its name and its table. */
uint64
index_definition_hash(Oid indexid)
{
	static const AttrNumber vectors[] = {Anum_pg_index_indclass, Anum_pg_index_indcollation,
										 Anum_pg_index_indoption};
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(indexid));

	if (!HeapTupleIsValid(tuple))
		return 0;

	Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);
	uint64 hash = form->indisunique;

	for (int k = 0; k < form->indnatts; k++)
		hash = hash_string(get_attname(form->indrelid, form->indkey.values[k], true), hash + 1);
	for (int v = 0; v < lengthof(vectors); v++)
	{
		bool isnull;
		Pointer vector = DatumGetPointer(SysCacheGetAttr(INDEXRELID, tuple, vectors[v], &isnull));

		hash = hash_bytes_extended((unsigned char *) vector, (int) VARSIZE(vector), hash);
	}
	hash = hash_tree(tuple, Anum_pg_index_indpred, hash_tree(tuple, Anum_pg_index_indexprs, hash));
	ReleaseSysCache(tuple);
	return hash;
}

/* A hash of its name and definition, which the same index of another tenant shares. */
uint64
tenant_index_definition(Oid indexid)
{
	return hash_string(get_rel_name(indexid), index_definition_hash(indexid));
}

void
tenants_forget(void)
{
	out_of_date = true;
}

static void
on_table_change(Datum unused, Oid relid)
{
	tenants_forget();
}

static void
on_schema_change(Datum unused, int catalog, uint32 hash)
{
	tenants_forget();
}

/* The entry is valid until the next call. */
static KnownTenant *
known_tenant(Oid relid)
{
	static bool listening = false;

	if (!listening)
	{
		CacheRegisterRelcacheCallback(on_table_change, 0);
		CacheRegisterSyscacheCallback(NAMESPACEOID, on_schema_change, 0);
		listening = true;
	}
	if (known_tenants == NULL || out_of_date)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(KnownTenant)};

		hash_destroy(known_tenants);
		known_tenants = NULL;
		out_of_date = false;
		known_tenants = hash_create("pg_idxadvise tenants", 64, &control, HASH_ELEM | HASH_BLOBS);
	}

	KnownTenant *known = hash_search(known_tenants, &relid, HASH_FIND, NULL);

	if (known == NULL)
	{
		bool in_tenant = is_tenant_schema(get_namespace_name(get_rel_namespace(relid)));
		KnownTenant learnt = {relid, in_tenant ? table_definition(relid) : 0};

		known = hash_search(known_tenants, &relid, HASH_ENTER, NULL);
		*known = learnt;
	}
	return known;
}

/* A hash that the tables of a family share; 0 if it is not a tenant's table. */
uint64
tenant_definition(Oid relid)
{
	return setting_tenant_schemas[0] != '\0' ? known_tenant(relid)->definition : 0;
}

bool
is_tenant_table(Oid relid)
{
	return tenant_definition(relid) != 0;
}

/* A table that is no tenant's is like itself alone. */
Namesakes
tenant_namesakes(Oid relid)
{
	if (!is_tenant_table(relid))
		return (Namesakes){list_make1_oid(relid)};

	uint64 definition = known_tenant(relid)->definition;
	Namesakes found = {0};

	foreach_oid (other, relations_named(get_rel_name(relid)))
	{
		KnownTenant *known = known_tenant(other);

		CHECK_FOR_INTERRUPTS();
		if (known->definition == definition)
		{
			found.alike = lappend_oid(found.alike, other);
			known->first = linitial_oid(found.alike);
		}
		else if (known->definition != 0)
			found.drifted = lappend_oid(found.drifted, other);
	}
	found.alike = list_append_unique_oid(found.alike, relid); /* it may have just been renamed */
	return found;
}

Oid
first_tenant_like(Oid relid)
{
	if (!is_tenant_table(relid))
		return relid;

	Oid first = known_tenant(relid)->first;

	return OidIsValid(first) ? first : linitial_oid(tenant_namesakes(relid).alike);
}

/* InvalidOid if no tenant has such a table. */
Oid
first_tenant_named(const char *name)
{
	foreach_oid (relid, relations_named(name))
		if (is_tenant_table(relid))
			return relid;
	return InvalidOid;
}

/* The tables that would be its family if every schema were a tenant's, itself included. */
int
count_lookalikes(Oid relid)
{
	uint64 definition = table_definition(relid);
	int count = 0;

	foreach_oid (other, relations_named(get_rel_name(relid)))
		count += definition != 0 && table_definition(other) == definition;
	return count;
}
