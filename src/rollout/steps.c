/*
 * Writes each step as one statement on one line, which needs no extension.
 *
 * A step whose lock blocks writers is a DO block with a SET LOCAL.  So its short
 * lock_timeout ends with it, even if it fails or a pooler changes connections,
 * and never reaches a concurrent build, which must be free to wait.
 *
 * A step runs under any search path, often as a superuser, so every relation,
 * function, type and operator in it is qualified.  Setting the path instead would
 * change it for the rest of a transaction that the step is part of.
 *
 * A migration that failed halfway is run again from its start, with no chance to ask
 * which steps are left.  So each step also has a form that is safe to repeat.
 */
#include "rollout/steps.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "families/family.h"
#include "guard/guard.h"
#include "sqltext/sql_text.h"

/* Under the default deadlock_timeout, so that in a deadlock the step gives way, not a writer. */
#define LIMIT_WAITS "SET LOCAL lock_timeout = '500ms'"

#define EQUALS " OPERATOR(pg_catalog.=) "

/* Followed by the index's OID. */
#define IF_INVALID "IF NOT indisvalid FROM pg_catalog.pg_index WHERE indexrelid" EQUALS

#define ASK_AGAIN "RAISE 'an index is missing or invalid: ask idx_advice_rollout() again'"

/* Can the table's indexes be built and dropped with CONCURRENTLY? */
bool
can_be_concurrent(Oid table)
{
	return get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE && !is_hypertable(table);
}

static Named
named_index(Oid indexid)
{
	return (Named){index_flags(indexid).table, get_rel_name(indexid),
				   get_namespace_name(get_rel_namespace(indexid))};
}

static const char *
identifier(const Named *index)
{
	return quote_name(index->schema, index->name);
}

static const char *
table_of(const Named *index)
{
	return quote_name(index->schema, get_rel_name(index->table));
}

/* Returns a DO block, with a dollar quote that the statements do not contain. */
static char *
block(const char *statements)
{
	const char *line = sql_on_one_line(statements);
	const char *quote = "$$";

	for (int n = 1; strstr(line, quote) != NULL; n++)
		quote = psprintf("$q%d$", n);
	return psprintf("DO %sBEGIN %s; END%s", quote, line, quote);
}

/* Precedes a block's settings.  Without it, Citus's workers would wait for locks without limit. */
static const char *
reach_shards(Oid table)
{
	return is_distributed(table) ? "SET LOCAL citus.propagate_set_commands = 'local'; " : "";
}

static char *
briefly(const Named *index, const char *statements)
{
	return block(psprintf("%s" LIMIT_WAITS "; %s", reach_shards(index->table), statements));
}

/*
 * Wraps statements that lock every partition, and would never outwait autovacuum.  The
 * first lock does, without delaying writers, and keeps partitions from being added.
 * It has a limit too, since DDL that queued behind it would stop all traffic.
 */
static const char *
throughout(const Named *index, const char *statements)
{
	/* LOCK TABLE refuses a materialized view. */
	if (get_rel_relkind(index->table) == RELKIND_MATVIEW)
		return psprintf(LIMIT_WAITS "; %s", statements);
	return psprintf("%sSET LOCAL lock_timeout = '%s'; "
					"LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE; " LIMIT_WAITS "; %s",
					reach_shards(index->table), guard_autovacuum_wait(), table_of(index),
					statements);
}

/* The name of the index, or of something else in its schema, as a string. */
static const char *
literal(const Named *index, const char *name)
{
	return quote_literal_cstr(quote_qualified_identifier(index->schema, name));
}

static const char *
constant(const Named *index, const char *name)
{
	return psprintf("%s::pg_catalog.regclass", literal(index, name));
}

/* Returns CREATE INDEX, with "how" before the index's name and "scope" before the table's. */
static const char *
create(const Wanted *wanted, const Named *index, const char *how, const char *scope)
{
	const Storage *storage = &index->storage;
	const char *options = deparse_options(storage->options);

	/* TimescaleDB builds a unique index only in one transaction. */
	if (is_hypertable(index->table) && !wanted->raw->unique)
		options = psprintf("%s%s" CHUNK_BY_CHUNK, options, *options ? ", " : "");

	const char *with = *options ? psprintf(" WITH (%s)", options) : "";
	const char *tablespace = storage->tablespace
								 ? psprintf(" TABLESPACE %s", quote_name(NULL, storage->tablespace))
								 : "";

	return sql_on_one_line(psprintf("CREATE %sINDEX %s%s ON %s%s %s%s%s%s",
									wanted->raw->unique ? "UNIQUE " : "", how,
									quote_name(NULL, index->name), scope, table_of(index),
									wanted->columns, with, tablespace, wanted->where));
}

static const char *
require_valid(const Named *index)
{
	return psprintf(IF_INVALID "%s THEN " ASK_AGAIN "; END IF", constant(index, index->name));
}

/* Precedes the builds of an index that looks up "=" on the search path of whoever runs them. */
const char *
step_check_operators(void)
{
	return block("IF EXISTS (SELECT FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_roles r "
				 "ON r.oid" EQUALS "oprowner WHERE oprname" EQUALS "'=' "
				 "AND pg_catalog.pg_operator_is_visible(o.oid) "
				 "AND NOT (rolsuper OR rolname" EQUALS "CURRENT_USER)) "
				 "THEN RAISE 'an operator = of another role is on the search path: "
				 "set search_path to pg_catalog'; END IF");
}

/* Returns a step that is safe to repeat as it is, and has nothing to undo. */
static Step *
make_step(const char *action, Oid table, const Named *index, const char *sql)
{
	Step *step = palloc(sizeof(Step));

	Assert(strchr(sql, '\n') == NULL);
	*step = (Step){action, table, index ? identifier(index) : NULL, sql, list_make1(pstrdup(sql))};
	return step;
}

Step *
step_check_path(void)
{
	return make_step("check", InvalidOid, NULL, step_check_operators());
}

/* Statements for a block, in which no drop can be concurrent. */
static const char *
drop_briefly(const Named *index)
{
	return throughout(index, psprintf("DROP INDEX IF EXISTS %s", identifier(index)));
}

/* Takes no lock unless there is something to drop, and spares a valid index of that name. */
static char *
drop_if_invalid(const Named *index, const char *drop)
{
	return psprintf(IF_INVALID "pg_catalog.to_regclass(%s) THEN %s; END IF",
					literal(index, index->name), drop);
}

/* IF NOT EXISTS passes over whatever has the name, with only a notice. */
static char *
require_built(const Named *index)
{
	const char *table = get_rel_name(index->table);

	return block(psprintf(
		"IF NOT EXISTS (SELECT FROM pg_catalog.pg_index WHERE indisvalid AND indexrelid" EQUALS
		"pg_catalog.to_regclass(%s) AND indrelid" EQUALS
		"%s) THEN RAISE USING MESSAGE = %s; END IF",
		literal(index, index->name), constant(index, table),
		quote_literal_cstr(
			psprintf("%s is not a valid index of %s", identifier(index), table_of(index)))));
}

/* When it is repeated, it first drops what a failed build left, and then keeps a finished index. */
Step *
step_build(const Wanted *wanted, const Named *index)
{
	bool concurrent = can_be_concurrent(index->table);
	const char *how = concurrent ? "CONCURRENTLY " : "";
	Step *step = make_step("build", index->table, index, create(wanted, index, how, ""));

	step->rerun = list_make2(block(drop_if_invalid(index, drop_briefly(index))),
							 pstrdup(create(wanted, index, psprintf("%sIF NOT EXISTS ", how), "")));

	/* A partition's index is checked by the step that attaches it. */
	if (index->table == wanted->relid)
		step->rerun = lappend(step->rerun, require_built(index));
	step->undo = concurrent ? psprintf("DROP INDEX CONCURRENTLY IF EXISTS %s", step->index)
							: block(drop_briefly(index));
	return step;
}

Step *
step_reindex(const Named *index)
{
	return make_step("reindex", index->table, index,
					 psprintf("REINDEX INDEX CONCURRENTLY %s", identifier(index)));
}

Step *
step_analyze(const Named *index)
{
	return make_step("analyze", index->table, NULL, psprintf("ANALYZE %s", table_of(index)));
}

/* A partitioned index with no parts yet.  Partitions that are added later get theirs at once. */
Step *
step_declare(const Wanted *wanted, const Named *index)
{
	Step *step = make_step("declare", index->table, index,
						   briefly(index, create(wanted, index, "", "ONLY ")));

	step->rerun = list_make1(briefly(index, create(wanted, index, "IF NOT EXISTS ", "ONLY ")));
	step->undo = block(drop_briefly(index));
	return step;
}

/*
 * A partitioned index that takes over the finished indexes of its partitions.
 * The server would build a missing one with writes blocked, so none may be missing.
 * An index that it replaces goes in the same transaction.
 */
Step *
step_adopt(const Wanted *wanted, const Named *index, List *parts, Oid replaced)
{
	StringInfoData names;

	initStringInfo(&names);
	foreach_ptr (const Named, part, parts)
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", constant(part, part->name));

	const char *prelude =
		psprintf("IF EXISTS (SELECT FROM pg_catalog.pg_inherits "
				 "JOIN pg_catalog.pg_class c ON c.oid" EQUALS "inhrelid "
				 "WHERE inhparent" EQUALS "%s AND relkind OPERATOR(pg_catalog.<>) 'f' "
				 "AND NOT inhdetachpending AND NOT EXISTS (SELECT FROM pg_catalog.pg_index "
				 "WHERE indrelid" EQUALS "inhrelid AND indisvalid "
				 "AND indexrelid" EQUALS "ANY (ARRAY[%s]::pg_catalog.oid[]))) "
				 "THEN " ASK_AGAIN "; END IF",
				 constant(index, get_rel_name(index->table)), names.data);

	if (OidIsValid(replaced))
	{
		Named old = named_index(replaced);

		prelude = psprintf("%s; %s", prelude,
						   drop_if_invalid(&old, psprintf("DROP INDEX %s", identifier(&old))));
	}

	const char *once = psprintf("%s; %s", prelude, create(wanted, index, "", ""));
	const char *again = psprintf("%s; %s", prelude, create(wanted, index, "IF NOT EXISTS ", ""));
	Step *step = make_step("adopt", index->table, index, block(throughout(index, once)));

	step->rerun = list_make1(block(throughout(index, again)));
	step->undo = block(drop_briefly(index));
	return step;
}

/*
 * Attaches a partition's index if it is valid.  It checks, because psql carries on after a
 * failed build, and an invalid index cannot be dropped once it is attached.
 *
 * Autovacuum holds the index for as long as it runs, and yields only to someone who has
 * waited for deadlock_timeout.  The first lock does that without delaying writers.
 */
Step *
step_attach(const Named *parent, const Named *part)
{
	return make_step(
		"attach", part->table, part,
		block(psprintf("%sLOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE; " LIMIT_WAITS
					   "; %s; ALTER INDEX %s ATTACH PARTITION %s",
					   reach_shards(part->table), table_of(part), require_valid(part),
					   identifier(parent), identifier(part))));
}

/*
 * Fails unless the partitioned index is valid.  Without this, a partition that was added
 * before the first step would go unnoticed.
 */
Step *
step_verify(const Named *index)
{
	return make_step("verify", index->table, index, block(require_valid(index)));
}

/* An index with parts cannot be dropped concurrently, so its drop gives up after a short wait. */
const char *
step_drop(Oid indexid)
{
	Named index = named_index(indexid);

	if (!can_be_concurrent(index.table))
		return block(throughout(&index, psprintf("DROP INDEX %s", identifier(&index))));

	/* A build that failed leaves Citus's index on some of the shards, and not on others. */
	if (is_distributed(index.table) && !index_flags(indexid).valid)
		return psprintf("DROP INDEX CONCURRENTLY IF EXISTS %s", identifier(&index));
	return psprintf("DROP INDEX CONCURRENTLY %s", identifier(&index));
}

/* By the time it is repeated, the leftover is gone, and its name may be that of the new index. */
Step *
step_drop_leftover(Oid indexid)
{
	Named index = named_index(indexid);
	Step *step = make_step("drop", index.table, &index, step_drop(indexid));

	step->rerun = list_make1(block(drop_if_invalid(&index, drop_briefly(&index))));
	return step;
}
