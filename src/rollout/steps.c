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
 */
#include "rollout/steps.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "describe/deparse.h"
#include "guard/guard.h"
#include "rollout/existing.h"
#include "sqltext/sql_text.h"

/* Under the default deadlock_timeout, so that in a deadlock the step gives way, not a writer. */
#define LIMIT_WAITS "SET LOCAL lock_timeout = '500ms'"

#define EQUALS " OPERATOR(pg_catalog.=) "

/* Followed by the index's OID. */
#define IF_INVALID "IF NOT indisvalid FROM pg_catalog.pg_index WHERE indexrelid" EQUALS

#define ASK_AGAIN "RAISE 'an index is missing or invalid: ask idx_advice_rollout() again'"

static const char *
block(const char *statements)
{
	const char *line = sql_on_one_line(statements);
	const char *quote = "$$";

	for (int n = 1; strstr(line, quote) != NULL; n++)
		quote = psprintf("$q%d$", n);
	return psprintf("DO %sBEGIN %s; END%s", quote, line, quote);
}

static const char *
briefly(const char *statements)
{
	return block(psprintf(LIMIT_WAITS "; %s", statements));
}

/*
 * For a step that locks every partition, and would never outwait autovacuum.  The
 * first lock does, without delaying writers, and keeps partitions from being added.
 * It has a limit too, since DDL that queued behind it would stop all traffic.
 */
static const char *
briefly_throughout(Oid table, const char *statements)
{
	return block(psprintf("SET LOCAL lock_timeout = '%s'; "
						  "LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE; " LIMIT_WAITS "; %s",
						  guard_autovacuum_wait(), qualified_name(table), statements));
}

static const char *
identifier(const Named *index)
{
	return quote_name(get_namespace_name(get_rel_namespace(index->table)), index->name);
}

/* The name of something in a relation's schema, as a string. */
static const char *
literal(Oid relid, const char *name)
{
	return quote_literal_cstr(
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), name));
}

static const char *
constant(Oid table, const char *name)
{
	return psprintf("%s::pg_catalog.regclass", literal(table, name));
}

static const char *
create(const Wanted *wanted, const Named *index, const char *how, const char *scope)
{
	const Storage *storage = &index->storage;
	const char *with =
		storage->options != NIL ? psprintf(" WITH (%s)", deparse_options(storage->options)) : "";
	const char *tablespace = storage->tablespace
								 ? psprintf(" TABLESPACE %s", quote_name(NULL, storage->tablespace))
								 : "";

	return sql_on_one_line(
		psprintf("CREATE %sINDEX %s%s ON %s%s %s%s%s%s", wanted->raw->unique ? "UNIQUE " : "", how,
				 quote_name(NULL, index->name), scope, qualified_name(index->table),
				 wanted->columns, with, tablespace, wanted->where));
}

static const char *
require_valid(const Named *index)
{
	return psprintf(IF_INVALID "%s THEN " ASK_AGAIN "; END IF",
					constant(index->table, index->name));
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

const char *
step_build(const Wanted *wanted, const Named *index)
{
	return create(wanted, index, "CONCURRENTLY ", "");
}

/* A partitioned index with no parts yet.  Partitions that are added later get theirs at once. */
const char *
step_declare(const Wanted *wanted, const Named *index)
{
	return briefly(create(wanted, index, "", "ONLY "));
}

/* Run again after its name has passed to a valid index, it drops nothing. */
static const char *
drop_if_invalid(Oid index)
{
	return psprintf(IF_INVALID "pg_catalog.to_regclass(%s) THEN DROP INDEX %s; END IF; ",
					literal(index, get_rel_name(index)), qualified_name(index));
}

/*
 * A partitioned index that takes over the finished indexes of its partitions.
 * The server would build a missing one with writes blocked, so none may be missing.
 * An index that it replaces goes in the same transaction.
 */
const char *
step_adopt(const Wanted *wanted, const Named *index, List *parts, Oid replaced)
{
	StringInfoData names;
	ListCell *cell;

	initStringInfo(&names);
	foreach (cell, parts)
	{
		const Named *part = lfirst(cell);

		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 constant(part->table, part->name));
	}

	const char *require_parts =
		psprintf("IF EXISTS (SELECT FROM pg_catalog.pg_inherits "
				 "JOIN pg_catalog.pg_class c ON c.oid" EQUALS "inhrelid "
				 "WHERE inhparent" EQUALS "%s AND relkind OPERATOR(pg_catalog.<>) 'f' "
				 "AND NOT inhdetachpending AND NOT EXISTS (SELECT FROM pg_catalog.pg_index "
				 "WHERE indrelid" EQUALS "inhrelid AND indisvalid "
				 "AND indexrelid" EQUALS "ANY (ARRAY[%s]::pg_catalog.oid[]))) "
				 "THEN " ASK_AGAIN "; END IF",
				 constant(index->table, get_rel_name(index->table)), names.data);

	return briefly_throughout(index->table,
							  psprintf("%s; %s%s", require_parts,
									   OidIsValid(replaced) ? drop_if_invalid(replaced) : "",
									   create(wanted, index, "", "")));
}

/*
 * psql carries on after a failed build, and an invalid index, once attached, cannot be dropped.
 *
 * Autovacuum holds the index for as long as it runs, and yields only to someone who
 * has waited for deadlock_timeout.  The first lock does that without delaying writers.
 */
const char *
step_attach(const Named *parent, const Named *part)
{
	return block(psprintf("LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE; " LIMIT_WAITS
						  "; %s; ALTER INDEX %s ATTACH PARTITION %s",
						  qualified_name(part->table), require_valid(part), identifier(parent),
						  identifier(part)));
}

/* Otherwise a partition that was added before the first step would go unnoticed. */
const char *
step_verify(const Named *index)
{
	return block(require_valid(index));
}

const char *
step_drop(Oid indexid)
{
	if (get_rel_relkind(indexid) == RELKIND_PARTITIONED_INDEX)
		return briefly_throughout(index_flags(indexid).table,
								  psprintf("DROP INDEX %s", qualified_name(indexid)));
	return psprintf("DROP INDEX CONCURRENTLY %s", qualified_name(indexid));
}
