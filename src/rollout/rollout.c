/*
 * Compares the wanted index with the catalog, and lists the steps that are left.
 *
 * Nothing is remembered between calls.  Indexes are recognised by definition, not
 * by name, so a rollout resumes from wherever it or a person stopped.
 *
 * A partitioned index is declared first, and each partition's index is attached
 * as soon as it is built.  The server makes the parent valid when it has as many
 * valid parts as its table has partitions, which a foreign partition prevents.
 * Such a table gets its index last instead, adopting the finished parts.
 *
 * So does a table whose index is stuck: invalid, and past mending by attaching.
 * Queries may be using its parts, so it goes only when the new ones are there.
 */
#include "rollout/rollout.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/tablespace.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "rollout/existing.h"
#include "search/methods/method.h"

/* A name this long may have been cut, at a character of up to four bytes. */
#define LONG_NAME (NAMEDATALEN - MAX_MULTIBYTE_CHAR_LEN)

/* The steps for one table that holds rows. */
typedef struct Job
{
	int position;
	int64 bytes; /* to be read by its build; 0 if it has none */
	int batch;
	List *steps;
} Job;

/* What a table already has of the wanted index.  At most one member is set. */
typedef struct Found
{
	Oid index; /* to carry on with */
	Oid stuck; /* to replace */
} Found;

/* The state of planning. */
typedef struct Rollout
{
	Wanted wanted;
	bool for_tenants; /* the steps are for any table like this one */
	List *dropped;    /* OIDs of indexes whose names will be free */
	List *named;      /* Named: the indexes to be made */
	List *drops;      /* the steps, in the order in which they run */
	List *opening;
	List *jobs;
	List *closing;
} Rollout;

static bool
is_partitioned(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
}

static bool
is_foreign(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE;
}

static List *
partitions_of(Oid relid)
{
	return is_partitioned(relid) ? find_inheritance_children(relid, AccessShareLock) : NIL;
}

static bool
has_foreign_partition(Oid relid)
{
	foreach_oid (each, partitions_of(relid))
		if (is_foreign(each))
			return true;
	return false;
}

/* The partition's index that is attached to the parent index, if both exist. */
static Oid
attached_index(Oid partition, Oid parent)
{
	if (!OidIsValid(parent))
		return InvalidOid;

	Relation table = table_open(partition, NoLock);
	Oid index = index_get_partition(table, parent);

	table_close(table, NoLock);
	return index;
}

/* Of an invalid index: can attaching parts to it still make it valid? */
static bool
can_be_finished(Oid relid, Oid index)
{
	List *partitions = partitions_of(relid);

	check_stack_depth();
	if (partitions == NIL || has_foreign_partition(relid))
		return false;
	foreach_oid (partition, partitions)
	{
		Oid part = is_partitioned(partition) ? attached_index(partition, index) : InvalidOid;

		if (OidIsValid(part) && !index_flags(part).valid && !can_be_finished(partition, part))
			return false;
	}
	return true;
}

/* Raises an error unless the invalid index is surely that of a build that has ended. */
static void
require_leftover(Oid index)
{
	const char *doubt = why_not_leftover(index);

	if (doubt != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot tell that the build of index \"%s\" has ended", get_rel_name(index)),
				errdetail_internal("%s", doubt),
				errhint("Ask again on the primary, when no build is running."));
}

static void
drop_leftover(Rollout *rollout, Oid index)
{
	require_leftover(index);
	rollout->drops = lappend(rollout->drops, step_drop_leftover(index));
	rollout->dropped = lappend_oid(rollout->dropped, index);
}

/*
 * Finds what the table has of the wanted index, and plans to drop the leftovers of failed
 * builds.  "attached" is its part of the parent index, if it has one.
 */
static Found
find_index(Rollout *rollout, Oid relid, Oid attached)
{
	const Wanted *wanted = &rollout->wanted;
	bool top = relid == wanted->relid;
	Oid valid = InvalidOid;
	Oid unfinished = InvalidOid;
	Oid stuck = InvalidOid;

	foreach_oid (index, indexes_of(relid))
	{
		bool is_part = get_rel_relispartition(index);
		bool matches = (top || !is_part) && wanted_matches(wanted, index);
		bool has_the_name = top && text_compare(get_rel_name(index), wanted->raw->idxname) == 0;

		/* Another tenant may have none of it, and rerun_sql passes over what this one has. */
		if (rollout->for_tenants)
		{
			if (wanted_matches(wanted, index))
				rollout->dropped = lappend_oid(rollout->dropped, index);
		}
		else if (index_flags(index).valid)
			valid = matches && !OidIsValid(valid) ? index : valid;
		else if (matches && (is_part || can_be_finished(relid, index)))
			unfinished = OidIsValid(unfinished) ? unfinished : index;
		else if (is_part || !(matches || has_the_name) || index_is_pinned(index))
			continue;
		else if (!is_partitioned(relid))
			drop_leftover(rollout, index);
		else if (matches && (has_the_name || !OidIsValid(stuck)))
			stuck = index;
	}
	if (OidIsValid(attached))
		return (Found){attached};
	if (OidIsValid(valid) || OidIsValid(unfinished))
		return (Found){OidIsValid(valid) ? valid : unfinished};
	return (Found){.stuck = stuck};
}

/*
 * Is the name in use in the table's schema when the step runs?  The index "replaced" gives
 * up its own.
 */
static bool
name_is_taken(const Rollout *rollout, Oid relid, const char *name, Oid replaced)
{
	Oid schema = get_rel_namespace(relid);
	Oid holder = get_relname_relid(name, schema);

	foreach_ptr (const Named, other, rollout->named)
		if (strcmp(other->name, name) == 0 && get_rel_namespace(other->table) == schema)
			return true;
	return OidIsValid(holder) && holder != replaced && !list_member_oid(rollout->dropped, holder);
}

/* Is a list of its columns all that there is to say of it? */
static bool
is_plain(const IndexDef *index)
{
	for (const Key *key = index->keys; key < index->keys + index->nkeys; key++)
		if (key->is_expression || key->collation != NULL || key->opclass != NULL ||
			key->descending || key->nulls_first)
			return false;
	return strcmp(index->method, DEFAULT_METHOD) == 0 && index->nincluded == 0 &&
		   index->npredicate == 0;
}

/*
 * Several rollouts may be planned before any is run.  So a name that does not
 * tell the index from others, being cut or only its columns, ends in a hash.
 */
static const char *
choose_name(const Rollout *rollout, Oid relid, Oid replaced)
{
	const Wanted *wanted = &rollout->wanted;
	const Definition *definition = &wanted->definition;
	const char *table = get_rel_name(relid);

	if (relid == wanted->relid && wanted->raw->idxname != NULL)
	{
		if (name_is_taken(rollout, relid, wanted->raw->idxname, replaced))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
					errmsg("\"%s\" already exists, and is not the index that ddl defines",
						   wanted->raw->idxname),
					errhint("Give the index another name, or none."));
		return wanted->raw->idxname;
	}
	for (int attempt = 0;; attempt++)
	{
		const char *name = choose_index_name(&definition->index, table, attempt);

		if (strlen(name) >= LONG_NAME || !is_plain(&definition->index))
		{
			const char *identity = psprintf("%s %s %d", table, definition->signature, attempt);

			name = makeObjectName(name, NULL,
								  psprintf("%08x", string_hash(identity, strlen(identity) + 1)));
		}
		if (!name_is_taken(rollout, relid, name, replaced))
			return name;
	}
}

/* Plans the steps for a table that holds rows.  "index" is the one to carry on with, if any. */
static Job *
plan_leaf(Rollout *rollout, const Named *named, Oid index)
{
	const Wanted *wanted = &rollout->wanted;
	Job *job = palloc0(sizeof(Job));

	if (!OidIsValid(index))
		job->steps = lappend(job->steps, step_build(wanted, named));
	else if (!index_flags(index).valid)
	{
		/* It is attached, and so cannot be dropped. */
		require_leftover(index);
		job->steps = lappend(job->steps, step_reindex(named));
	}

	/* Even an empty table costs a build something. */
	if (job->steps != NIL)
		job->bytes = stored_bytes(named->table) + BLCKSZ;
	if (index_has_expression(&wanted->definition.index) &&
		(job->steps != NIL || index_lacks_statistics(index)))
		job->steps = lappend(job->steps, step_analyze(named));
	job->position = list_length(rollout->jobs);
	rollout->jobs = lappend(rollout->jobs, job);
	return job;
}

static bool
has_option(const List *options, const char *name)
{
	foreach_node (DefElem, elem, options)
		if (strcmp(elem->defname, name) == 0)
			return true;
	return false;
}

/*
 * What the ddl does not say comes from the index that is being finished or replaced, or else from
 * the parent index, as it does when the server indexes a new partition.  The parent may be NULL.
 */
static Storage
choose_storage(const IndexStmt *raw, Found found, const Named *parent)
{
	Oid source = OidIsValid(found.index) ? found.index : found.stuck;
	Storage storage = {list_copy(raw->options), raw->tableSpace};

	if (!OidIsValid(source))
		return parent != NULL ? parent->storage : storage;
	foreach_node (DefElem, elem, storage_options(source))
		if (!has_option(raw->options, elem->defname))
			storage.options = lappend(storage.options, elem);
	if (storage.tablespace == NULL && OidIsValid(get_rel_tablespace(source)))
		storage.tablespace = get_tablespace_name(get_rel_tablespace(source));
	return storage;
}

/* Returns the index that was found, or else chooses a name for a new one and reserves it. */
static Named *
name_index(Rollout *rollout, Oid relid, Found found, const Named *parent)
{
	Named *named = palloc(sizeof(Named));
	Oid schema = get_rel_namespace(relid);

	if (rollout->for_tenants && schema != get_rel_namespace(rollout->wanted.relid))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("partition %s is not in its tenant's schema", qualified_name(relid)),
				errhint("No steps can serve all tenants. Build the index for each by itself, as "
						"\"pg_idxadvise apply\" does."));
	*named = (Named){relid,
					 OidIsValid(found.index) ? get_rel_name(found.index)
											 : choose_name(rollout, relid, found.stuck),
					 rollout->for_tenants ? NULL : get_namespace_name(schema),
					 choose_storage(rollout->wanted.raw, found, parent)};
	if (!OidIsValid(found.index))
		rollout->named = lappend(rollout->named, named);
	return named;
}

/* Plans the steps for a partitioned table and, recursively, for its partitions. */
static void
plan_partitioned(Rollout *rollout, const Named *named, Found own)
{
	Assert(!OidIsValid(own.index) || !OidIsValid(own.stuck));

	Oid index = own.index;
	bool adopts =
		!OidIsValid(index) && (OidIsValid(own.stuck) || has_foreign_partition(named->table));
	bool attaches = false;
	List *parts = NIL;

	check_stack_depth();
	if (!OidIsValid(index) && !adopts)
		rollout->opening = lappend(rollout->opening, step_declare(&rollout->wanted, named));
	foreach_oid (partition, partitions_of(named->table))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_foreign(partition))
			continue;

		Oid attached = attached_index(partition, index);
		Found found = find_index(rollout, partition, attached);
		Named *part = name_index(rollout, partition, found, named);
		List **steps = &rollout->closing;

		if (is_partitioned(partition))
			plan_partitioned(rollout, part, found);
		else
			steps = &plan_leaf(rollout, part, found.index)->steps;
		parts = lappend(parts, part);
		if (!adopts && !(OidIsValid(attached) && index_flags(attached).valid))
		{
			*steps = lappend(*steps, step_attach(named, part));
			attaches = true;
		}
	}
	if (adopts)
		rollout->closing =
			lappend(rollout->closing, step_adopt(&rollout->wanted, named, parts, own.stuck));

	/* The partitions that lacked a part are gone.  Attaching again makes the server count anew. */
	if (OidIsValid(index) && !index_flags(index).valid && !attaches && parts != NIL)
		rollout->closing = lappend(rollout->closing, step_attach(named, linitial(parts)));
}

static int
largest_first(const ListCell *a, const ListCell *b)
{
	const Job *x = lfirst(a);
	const Job *y = lfirst(b);

	ORDER_BY(COMPARE(y->bytes, x->bytes));
	return COMPARE(x->position, y->position);
}

/* Gives each build, largest first, to the lightest batch.  Returns how many batches have work. */
static int
spread(List *jobs, int batches)
{
	List *sorted = list_copy(jobs);
	int count = Min(batches, list_length(jobs));
	int64 *loads = palloc0(sizeof(int64) * count);
	int used = 1;

	list_sort(sorted, largest_first);
	foreach_ptr (Job, job, sorted)
	{
		int lightest = 0;

		for (int b = 1; b < count && job->bytes > 0; b++)
			if (loads[b] < loads[lightest])
				lightest = b;
		loads[lightest] += job->bytes;
		job->batch = lightest + 1;
		used = Max(used, job->batch);
	}
	return used;
}

static void
add_to_batch(List **steps, int batch, List *more)
{
	foreach_ptr (Step, step, more)
		step->batch = batch;
	*steps = list_concat(*steps, more);
}

static List *
plan_rollout(const char *ddl, int batches, bool for_tenants)
{
	Rollout rollout = {wanted_index(ddl, false), for_tenants};
	Oid relid = rollout.wanted.relid;
	Found found = find_index(&rollout, relid, InvalidOid);
	Named *named = name_index(&rollout, relid, found, NULL);
	List *steps = NIL;

	if (!is_partitioned(relid))
		plan_leaf(&rollout, named, found.index);
	else
	{
		plan_partitioned(&rollout, named, found);
		if (!index_flags(found.index).valid)
			rollout.closing = lappend(rollout.closing, step_verify(named));
	}

	int last = spread(rollout.jobs, batches);

	for (int batch = 1; batch <= last; batch++)
	{
		/* Each batch may run in a session of its own. */
		if (rollout.wanted.implicit_operator && rollout.named != NIL)
			add_to_batch(&steps, batch, list_make1(step_check_path()));
		if (batch == 1)
			add_to_batch(&steps, batch, list_concat_copy(rollout.drops, rollout.opening));
		foreach_ptr (Job, job, rollout.jobs)
			if (job->batch == batch)
				add_to_batch(&steps, batch, job->steps);
	}
	add_to_batch(&steps, last, rollout.closing);

	/* The index was there before this rollout, and an attached part cannot be dropped alone. */
	if (OidIsValid(found.index))
		foreach_ptr (Step, step, steps)
			step->undo = NULL;
	if (rollout.named != NIL && is_hypertable(relid))
		ereport(NOTICE,
				errmsg("a hypertable cannot be indexed concurrently, so the build blocks %s",
					   rollout.wanted.raw->unique ? "all its writes"
												  : "the writes to one chunk at a time"));
	if (steps == NIL)
		ereport(NOTICE,
				errmsg("nothing is left to do: index \"%s\" is built and valid", named->name));
	return steps;
}

/* Each Step that is left, in the order in which to run them. */
List *
rollout_steps(const char *ddl, int batches)
{
	return plan_rollout(ddl, batches, false);
}

/* All the steps, without the table's schema, for a tool that runs them under each tenant's path. */
List *
tenant_rollout_steps(const char *ddl, int batches)
{
	return plan_rollout(ddl, batches, true);
}
