/*
 * Spreads the advice for a family over its tenants.
 *
 * A family has only the indexes that all its tenants have.  The others are hidden from the planner
 * too, so an index that has been built for some tenants is still advised for the rest.
 */
#include "advise/tenants.h"

#include <math.h>

#include "access/table.h"
#include "utils/lsyscache.h"

#include "advise/caveats.h"
#include "advise/labels.h"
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
} IndexSet;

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

/*
 * Learns each tenant's indexes, and leaves the table those that all of them have.  Returns the
 * OIDs of the others, except for unique ones, from which the planner also proves things.
 */
List *
read_tenants(TableProfile *table)
{
	Table *search = &table->search;
	List *sets = NIL;
	List *unshared = NIL;

	foreach_ptr (Tenant, tenant, table->tenants)
		tenant->indexes = index_set_of(tenant->relid, &sets);
	foreach_ptr (IndexSet, set, sets)
		search->nindexes =
			keep_covered(search->indexes, search->nindexes, set->indexes, set->count);
	foreach_ptr (Tenant, tenant, list_length(sets) > 1 ? table->tenants : NIL)
		for (int i = 0; i < tenant->indexes->count; i++)
		{
			const IndexDef *index = &tenant->indexes->indexes[i];

			if (!index->unique && !any_index_covers(search->indexes, search->nindexes, index))
				unshared = lappend_oid(unshared, table_index_named(tenant->relid, index->name));
		}
	return unshared;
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
	double bytes = 0;

	foreach_ptr (Tenant, tenant, table->tenants)
	{
		const IndexSet *set = tenant->indexes;

		if (any_index_covers(set->indexes, set->count, &advice->index) ||
			(only != NULL && strcmp(only, tenant->schema) != 0))
			continue;

		Target *target = palloc(sizeof(Target));

		*target = (Target){
			tenant, Max(floor(advice->bytes * tenant->pages / Max(table->search.pages, 1)), BLCKSZ),
			replaced_indexes(&advice->index, tenant->relid, set->indexes, set->count)};
		advice->targets = lappend(advice->targets, target);
		bytes += target->bytes;
	}
	if (advice->targets != NIL)
		advice->bytes = Min(advice->bytes, bytes);
}

/*
 * Gives the index one name for all the tenants.  The advice's own DDL, which a proof builds, is
 * that of the tenant in which the worst scan ran.
 */
void
word_targets(Advice *advice, const List *taken)
{
	const Target *shown = linitial(advice->targets);
	List *relids = NIL;

	foreach_ptr (Target, target, advice->targets)
	{
		relids = lappend_oid(relids, target->tenant->relid);
		if (text_compare(target->tenant->schema, advice->worst->partition_schema) == 0)
			shown = target;
	}
	advice->index.name = free_index_name(&advice->index, advice->table->search.name, relids, taken);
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
