/*
 * Spreads the advice for a family over its tenants.
 *
 * A family has only the indexes that all its tenants have.  The others are hidden from the planner
 * too, so an index that has been built for some tenants is still advised for the rest.
 */
#include "advise/tenants.h"

#include <math.h>

#include "access/table.h"
#include "catalog/index.h"
#include "optimizer/plancat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "advise/caveats.h"
#include "describe/deparse.h"
#include "search/matching.h"
#include "sqltext/statement_text.h"

#define SCHEMAS_NAMED 5

/* The valid indexes of the tenants that have just the same. */
typedef struct IndexSet
{
	uint64 hash;
	int count;
	IndexDef *indexes;
	Strings unshared; /* the names of those that some other tenant lacks */
} IndexSet;

static build_simple_rel_hook_type next_info = NULL;
static const List *hidden = NIL;

static bool
any_covers(const IndexDef *indexes, int count, const IndexDef *index)
{
	for (int i = 0; i < count; i++)
		if (index_covers(&indexes[i], index))
			return true;
	return false;
}

/* Describing takes long, and is done once for each set. */
static IndexSet *
index_set_of(Oid relid, List **sets)
{
	Relation relation = table_open(relid, AccessShareLock);
	IndexSet *found = NULL;
	uint64 hash = 0;

	foreach_oid (indexid, valid_indexes(relation))
		hash += tenant_index_definition(indexid);
	foreach_ptr (IndexSet, set, *sets)
		found = set->hash == hash ? set : found;
	if (found == NULL)
	{
		found = palloc0(sizeof(IndexSet));
		found->hash = hash;
		found->count = describe_valid_indexes(relation, &found->indexes);
		*sets = lappend(*sets, found);
	}
	table_close(relation, AccessShareLock);
	return found;
}

/* Learns each tenant's indexes, and leaves the table those that all of them have. */
void
read_tenants(TableProfile *table)
{
	Table *search = &table->search;
	List *sets = NIL;

	foreach_ptr (Tenant, tenant, table->tenants)
		tenant->indexes = index_set_of(tenant->relid, &sets);
	foreach_ptr (IndexSet, set, sets)
	{
		int kept = 0;

		for (int i = 0; i < search->nindexes; i++)
			if (any_covers(set->indexes, set->count, &search->indexes[i]))
				search->indexes[kept++] = search->indexes[i];
		search->nindexes = kept;
		for (const IndexDef *index = set->indexes; index < set->indexes + set->count; index++)
			foreach_ptr (IndexSet, other, sets)
				if (other != set && !index->unique &&
					!any_covers(other->indexes, other->count, index))
					strings_add(&set->unshared, index->name);
	}
}

static Oid
index_named(const Tenant *tenant, const char *name)
{
	Oid indexid = get_relname_relid(name, get_rel_namespace(tenant->relid));

	return IndexGetRelation(indexid, true) == tenant->relid ? indexid : InvalidOid;
}

static void
hide_indexes(SIMPLE_REL_PARAMETERS)
{
	if (next_info != NULL)
		next_info(SIMPLE_REL_ARGUMENTS);
	foreach_ptr (IndexOptInfo, index, list_copy(table->indexlist))
		if (list_member_oid(hidden, whole_of(index->indexoid)))
			table->indexlist = list_delete_ptr(table->indexlist, index);
}

/* Does the work with a planner that knows only the indexes that a family has. */
void
with_shared_indexes(Advising *advising, void (*work)(Advising *advising))
{
	List *unshared = NIL;

	for (int t = 0; t < advising->ntables; t++)
		foreach_ptr (Tenant, tenant, advising->tables[t].profile->tenants)
			for (int i = 0; i < tenant->indexes->unshared.count; i++)
				unshared =
					lappend_oid(unshared, index_named(tenant, tenant->indexes->unshared.items[i]));

	/* The hook is in place already if a user's code asks for advice while it is being planned. */
	if (unshared == NIL || hidden != NIL)
	{
		work(advising);
		return;
	}
	hidden = unshared;
	next_info = build_simple_rel_hook;
	build_simple_rel_hook = hide_indexes;
	PG_TRY();
	{
		work(advising);
	}
	PG_FINALLY();
	{
		build_simple_rel_hook = next_info;
		hidden = NIL;
	}
	PG_END_TRY();
}

/* The schema of a tenant whose function, type or the like the index uses; or NULL. */
static const char *
schema_relied_on(const Advice *advice)
{
	IndexDef index = advice->index;

	index.name = "i";
	if (!index_has_expression(&index) && index.npredicate == 0 &&
		strchr(deparse_keys(index.keys, index.nkeys, true), '.') == NULL)
		return NULL;

	Span ddl = text_span(deparse_index(&index, NULL, "t", false));

	foreach_ptr (Tenant, tenant, advice->table->tenants)
		if (statement_without_schema(ddl, tenant->schema, false).start != ddl.start)
			return tenant->schema;
	return NULL;
}

/* Lists the tenants that lack the index.  Each takes its share of the size. */
void
find_targets(Advice *advice)
{
	const TableProfile *table = advice->table;
	const char *only = table->tenants != NIL ? schema_relied_on(advice) : NULL;
	const IndexSet *set = NULL;
	bool has_it = false;
	Strings replaced = {0};
	double bytes = 0;

	foreach_ptr (Tenant, tenant, table->tenants)
	{
		if (tenant->indexes != set)
		{
			set = tenant->indexes;
			has_it = false;
			replaced = (Strings){0};
			for (const IndexDef *index = set->indexes; index < set->indexes + set->count; index++)
			{
				has_it |= strings_have(&set->unshared, index->name) &&
						  index_covers(index, &advice->index);
				if (index_covers(&advice->index, index))
					strings_add(&replaced, index->name);
			}
		}
		if (has_it || (only != NULL && strcmp(only, tenant->schema) != 0))
			continue;

		Target *target = palloc0(sizeof(Target));

		target->tenant = tenant;
		target->bytes =
			Max(floor(advice->bytes * tenant->pages / Max(table->search.pages, 1)), BLCKSZ);
		for (int i = 0; i < replaced.count; i++)
			if (!index_is_required(index_named(tenant, replaced.items[i])))
				target->replaces =
					lappend_oid(target->replaces, index_named(tenant, replaced.items[i]));
		advice->targets = lappend(advice->targets, target);
		bytes += target->bytes;
	}
	if (advice->targets != NIL)
		advice->bytes = Min(advice->bytes, bytes);
}

static bool
name_is_free(const char *name, const Advice *advice, const List *taken)
{
	foreach_ptr (char, other, taken)
		if (strcmp(other, name) == 0)
			return false;
	foreach_ptr (Target, target, advice->targets)
		if (OidIsValid(get_relname_relid(name, target->tenant->namespace)))
			return false;
	return true;
}

/*
 * Gives the index one name for all the tenants.  The advice's own DDL, which a proof builds, is
 * that of the tenant in which the worst scan ran.
 */
void
word_targets(Advice *advice, const List *taken)
{
	const Target *shown = linitial(advice->targets);
	int attempt = 0;

	do
		advice->index.name =
			choose_index_name(&advice->index, advice->table->search.name, attempt++);
	while (!name_is_free(advice->index.name, advice, taken));
	foreach_ptr (Target, target, advice->targets)
		if (text_compare(target->tenant->schema, advice->worst->partition_schema) == 0)
			shown = target;
	advice->schema = shown->tenant->schema;
	advice->replaces = shown->replaces;
}

static const char *
schemas_of(const List *relids)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < Min(list_length(relids), SCHEMAS_NAMED); i++)
	{
		const char *schema = get_namespace_name(get_rel_namespace(list_nth_oid(relids, i)));

		if (schema != NULL)
			appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "", quote_name(NULL, schema));
	}
	if (list_length(relids) > SCHEMAS_NAMED)
		appendStringInfo(&list, " and %d more", list_length(relids) - SCHEMAS_NAMED);
	return list.data;
}

void
add_tenant_caveats(Advice *advice)
{
	const TableProfile *table = advice->table;

	if (table->drifted != NIL)
		advice_add_caveat(advice,
						  psprintf("left out, since their table has other columns or another "
								   "owner: %s",
								   schemas_of(table->drifted)));
}
