/*
 * TableProfile: what a table looks like, for predicting its scans.
 *
 * This directory is the only reader of sizes, statistics and planner settings
 * while advising.  The planner is not asked for them, since it would fold the
 * expressions of the table's owner.
 */
#include "profile/profile.h"

#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "base/scratch.h"
#include "describe/indexes.h"
#include "describe/keys.h"
#include "families/family.h"
#include "profile/analyze.h"
#include "profile/imported.h"
#include "profile/pg_stats.h"

/* At most so many values are a set of states. */
#define HANDFUL 12

/* An expression of no fixed width is taken to be a piece of its column. */
#define EXPRESSION_WIDTH 32.0

/* Of a predicate on an existing index that only people can read. */
#define UNKNOWN_PREDICATE_SHARE 0.5

/* InvalidOid if there is none that could be indexed. */
Oid
table_named(const char *schema, const char *name)
{
	Oid namespace = get_namespace_oid(schema, true);
	Oid relid = OidIsValid(namespace) ? get_relname_relid(name, namespace) : InvalidOid;
	char kind = get_rel_relkind(relid);

	if (relid < FirstNormalObjectId || isAnyTempNamespace(namespace) ||
		(kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_MATVIEW))
		return InvalidOid;
	return relid;
}

/* InvalidOid for one that only a partition of the table has. */
Oid
table_index_named(Oid relid, const char *name)
{
	Oid indexid = get_relname_relid(name, get_rel_namespace(relid));

	return IndexGetRelation(indexid, true) == relid ? indexid : InvalidOid;
}

/* The OIDs of those of a table's indexes that could go once it has this one. */
List *
replaced_indexes(const IndexDef *index, Oid relid, const IndexDef *existing, int count)
{
	List *replaced = NIL;

	for (int i = 0; i < count; i++)
	{
		Oid indexid = index_covers(index, &existing[i]) ? table_index_named(relid, existing[i].name)
														: InvalidOid;

		if (OidIsValid(indexid) && !index_is_required(indexid))
			replaced = lappend_oid(replaced, indexid);
	}
	return replaced;
}

/* Holds one partition's lock at a time: all of them at once could fill the server's lock table. */
static void
add_leaf(TableProfile *table, Oid relid)
{
	Relation leaf = try_table_open(relid, AccessShareLock);

	if (leaf == NULL)
		return; /* it has just been dropped */

	LeafSize size = leaf_size(leaf);
	ShardCount shards = imported_shards(relid);
	LeafGroup *group = size.pages <= SMALL_TABLE_PAGES ? &table->small : &table->large;

	table_close(leaf, AccessShareLock);
	table->leaves = lappend_oid(table->leaves, relid);
	table->search.rows += size.rows * Max(shards.scale, 1);
	table->search.pages += size.pages * Max(shards.scale, 1);
	table->search.partitions += Max(shards.count, 1);
	group->count++;
	group->pages += size.pages;
	if (size.rows > table->search.sample_rows)
	{
		table->search.sample_rows = size.rows;
		table->sample = relid;
	}
}

static void
add_leaves(TableProfile *table, Oid whole)
{
	foreach_oid (part, parts_of(whole))
		if (RELKIND_HAS_STORAGE(get_rel_relkind(part)))
			add_leaf(table, part);
}

/* Locks the table, but none of its partitions. */
TableProfile *
profile_of_table(Oid relid)
{
	Relation root = table_open(relid, AccessShareLock);
	TableProfile *table = palloc0(sizeof(TableProfile));

	table->relid = table->sample = relid;
	table->owner = root->rd_rel->relowner;
	table->partitioned = root->rd_rel->relkind == RELKIND_PARTITIONED_TABLE || is_hypertable(relid);
	table->search = (Table){.schema = get_namespace_name(RelationGetNamespace(root)),
							.name = get_rel_name(relid),
							.profile = table};
	add_leaves(table, relid);
	table_close(root, NoLock);
	return table;
}

/* The same, with the rows of every tenant whose table is like it. */
TableProfile *
profile_of_family(Oid root)
{
	TableProfile *table = profile_of_table(root);
	Namesakes namesakes = tenant_namesakes(root);
	double own_pages = table->search.pages;

	table->drifted = namesakes.drifted;
	foreach_oid (relid, list_length(namesakes.alike) > 1 ? namesakes.alike : NIL)
	{
		Tenant *tenant = palloc(sizeof(Tenant));
		double before = table->search.pages;

		if (relid != root)
			add_leaves(table, relid);
		*tenant = (Tenant){relid, get_namespace_name(get_rel_namespace(relid)),
						   relid == root ? own_pages : table->search.pages - before};
		if (tenant->schema != NULL)
			table->tenants = lappend(table->tenants, tenant);
	}
	return table;
}

static void
describe_type(KeyStats *stats, Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(getBaseType(type), TYPECACHE_BTREE_OPFAMILY);

	stats->width = get_typavgwidth(type, -1);
	stats->alignment = entry->typlen < 0 ? 1 : (int) att_align_nominal(1, entry->typalign);
	stats->categorical = stats->is_enum = entry->typtype == TYPTYPE_ENUM;
	stats->deduplicates = OidIsValid(entry->btree_opf) &&
						  OidIsValid(get_opfamily_proc(entry->btree_opf, entry->btree_opintype,
													   entry->btree_opintype, BTEQUALIMAGE_PROC));
}

static bool
is_foreign_key(Oid relid, AttrNumber column)
{
	Relation relation = table_open(relid, AccessShareLock);
	bool found = false;

	foreach_ptr (ForeignKeyCacheInfo, info, RelationGetFKeyList(relation))
		for (int k = 0; k < info->nkeys; k++)
			found |= info->conkey[k] == column;
	table_close(relation, NoLock);
	return found;
}

/* The tuple is a row of pg_statistic. */
static void
read_statistics(KeyStats *stats, const TableProfile *table, HeapTuple tuple)
{
	AttStatsSlot slot;
	double ties = 0; /* the chance that two rows have one value */
	Form_pg_statistic form = (Form_pg_statistic) GETSTRUCT(tuple);

	if (form->stawidth > 0)
		stats->width = form->stawidth;
	stats->null_share = form->stanullfrac;
	stats->distinct = Max(form->stadistinct < 0 ? -form->stadistinct * table->search.sample_rows
												: form->stadistinct,
						  1);
	stats->top_share = Max(stats->null_share, 1 / stats->distinct);
	if (get_attstatsslot(&slot, tuple, STATISTIC_KIND_MCV, InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		stats->top_share = Max(stats->top_share, slot.numbers[0]);
		for (int i = 0; i < slot.nnumbers; i++)
			ties += slot.numbers[i] * slot.numbers[i];
		stats->usual_share = ties;
		free_attstatsslot(&slot);
	}

	/* Equal values count as in order wherever they lie, so some correlation means nothing. */
	stats->correlation = clamp((statistics_correlation(tuple) - ties) / (1 - ties), 0, 1);
}

static bool
describe_column(KeyStats *stats, const TableProfile *table, const char *name)
{
	LockRelationOid(table->sample, AccessShareLock); /* it may be a partition */

	const Var *column = (Var *) named_column(table->sample, name);
	HeapTuple tuple = column_statistics(table->sample, column->varattno);

	describe_type(stats, column->vartype);
	if (tuple == NULL)
		return false;
	read_statistics(stats, table, tuple);
	heap_freetuple(tuple);
	stats->categorical |=
		stats->distinct <= HANDFUL && !is_foreign_key(table->sample, column->varattno);
	return true;
}

/* NULL if the key has had no statistics attached. */
KeyProfile *
profile_find_key(const TableProfile *table, const Key *key)
{
	foreach_ptr (KeyProfile, known, table->keys)
		if (known->is_expression == key->is_expression && strcmp(known->name, key->name) == 0)
			return known;
	return NULL;
}

/*
 * The type is that of an expression, or InvalidOid if it is not known.  What is
 * learnt of the key lasts as long as the table's profile.
 */
KeyProfile *
profile_attach_key(TableProfile *table, Key *key, Oid type)
{
	KeyProfile *known = profile_find_key(table, key);

	if (known == NULL)
	{
		MemoryContext memory = GetMemoryChunkContext(table);
		double rows = Max(table->search.sample_rows, 1);

		known = MemoryContextAlloc(memory, sizeof(KeyProfile));
		*known = (KeyProfile){.name = MemoryContextStrdup(memory, key->name),
							  .is_expression = key->is_expression,
							  .stats = {.distinct = rows, .top_share = 1 / rows}};
		if (key->is_expression)
		{
			type = OidIsValid(type) ? type : TEXTOID;
			describe_type(&known->stats, type);
			if (get_typlen(type) < 0 && key->columns.count == 1)
			{
				Key column = {.name = key->columns.items[0]};

				known->stats.width = Min(
					profile_attach_key(table, &column, InvalidOid)->stats.width, EXPRESSION_WIDTH);
			}
		}
		else
			known->has_statistics = describe_column(&known->stats, table, key->name);
		memory = MemoryContextSwitchTo(memory);
		table->keys = lappend(table->keys, known);
		MemoryContextSwitchTo(memory);
	}
	key->stats = &known->stats;
	return known;
}

/*
 * The same, and gives an expression the statistics that ANALYZE would.  It is in
 * terms of table->sample, and the caller has become a role that trusts it.
 */
KeyProfile *
profile_attach_expression(TableProfile *table, Key *key, Expr *expression)
{
	KeyProfile *known = profile_attach_key(table, key, exprType((Node *) expression));

	if (!key->is_expression || known->sampled || table->profiles == NULL)
		return known;

	Scratch scratch = scratch_begin();
	Relation leaf = table_open(table->sample, AccessShareLock);

	profiles_trim(table->profiles);

	const MeasuredKey *imported = imported_key(table->relid, key->name, true);
	HeapTuple tuple =
		imported != NULL && imported->statistics != NULL
			? statistics_from_profile(imported->statistics, exprType((Node *) expression),
									  exprCollation((Node *) expression), true)
			: expression_statistics(leaf_profile(table->profiles, leaf), leaf, expression);

	table_close(leaf, NoLock);
	MemoryContextSwitchTo(GetMemoryChunkContext(table));
	known->statistics = heap_copytuple(tuple);
	scratch_end(scratch);
	known->sampled = true;
	known->statistics_type = exprType((Node *) expression);
	known->has_statistics = known->statistics != NULL;
	if (known->has_statistics)
		read_statistics(&known->stats, table, known->statistics);
	return known;
}

/* For an index that was not made from a demand's quals. */
void
profile_attach_index(TableProfile *table, IndexDef *index)
{
	for (int k = 0; k < index->nkeys; k++)
		profile_attach_key(table, &index->keys[k], InvalidOid);
	for (int k = 0; k < index->nincluded; k++)
		profile_attach_key(table, &index->included[k], InvalidOid);
	for (int p = 0; p < index->npredicate; p++)
		index->predicate[p].selectivity = UNKNOWN_PREDICATE_SHARE;
}

/* Could the current role select every row and column? */
bool
table_is_readable(const TableProfile *table)
{
	foreach_ptr (Tenant, tenant, table->tenants)
		if (!relation_is_readable(tenant->relid))
			return false;
	return relation_is_readable(table->relid);
}

/* Estimating shows an operator some of the table's values, and its errors could give them away. */
bool
may_estimate(const TableProfile *table, Node *condition)
{
	return !contain_leaked_vars(condition) || table_is_readable(table);
}
