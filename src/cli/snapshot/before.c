/*
 * Sets a snapshot's counters against those of an earlier one.
 *
 * pg_stat_statements only adds up, so what ran between the two is their difference.  That is the
 * workload to advise on, and the earlier totals are what outcomes compare it with.
 */
#include "cli/client.h"

#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/snapshot/before.h"

/* clang-format off */

#define CAPTURED(document) "(" document " #>> '{source, captured_at}')::timestamptz"

#define INDEXES(document)                                                                          \
	"SELECT format('%I.%I', p ->> 'schema', i ->> 'name') FROM jsonb_array_elements("              \
	document " -> 'profiles') p, jsonb_path_query(p, '$.indexes[*] ? (@ != null)') i"

/* The key is the view's own.  An entry from a log has none. */
#define ENTRIES(document)                                                                          \
	"(SELECT e, place, CASE WHEN e ? 'counters' THEN jsonb_build_array(e -> 'role',"               \
	"     e -> 'queryid', e -> 'toplevel') END AS key"                                             \
	"   FROM documents, jsonb_array_elements(" document " -> 'workload') WITH ORDINALITY w (e, place))"

/* Counters that were reset in between, or evicted, have started again from zero. */
#define SINCE_SQL                                                                                  \
	"WITH documents AS MATERIALIZED (SELECT $1::jsonb AS later, $2::jsonb AS earlier),"            \
	" built AS MATERIALIZED (SELECT ARRAY(" INDEXES("later") " EXCEPT " INDEXES("earlier") ")"     \
	"     AS names, extract(epoch FROM " CAPTURED("earlier") ") AS began FROM documents),"         \
	" entries AS (SELECT n.place, CASE WHEN o.e IS NULL THEN n.e ELSE coalesce(n.e, o.e)"          \
	"     || jsonb_build_object('before', o.e -> 'counters', 'since', began,"                      \
	"       'new_indexes', names, 'counters', (SELECT jsonb_object_agg(name, greatest(0,"          \
	"           (n.e -> 'counters' -> name)::numeric - CASE WHEN"                                  \
	"             n.e -> 'since' IS NOT DISTINCT FROM o.e -> 'since'"                              \
	"             AND n.e #> '{counters, calls}' >= o.e #> '{counters, calls}'"                    \
	"           THEN value::numeric ELSE 0 END))"                                                  \
	"         FROM jsonb_each(o.e -> 'counters') c (name, value))) END AS e"                       \
	"   FROM built, " ENTRIES("later") " n FULL JOIN " ENTRIES("earlier") " o USING (key)"         \
	"   WHERE key IS NOT NULL OR o.e IS NULL)"                                                     \
	" SELECT (SELECT coalesce(jsonb_agg(e ORDER BY place), '[]') FROM entries) AS workload,"       \
	"   EXISTS (SELECT FROM entries WHERE e ? 'before') AS counted,"                               \
	"   cardinality(names) > 0 AS built, " CAPTURED("earlier") " < " CAPTURED("later") " AS ordered," \
	"   earlier #>> '{database, name}' AS earlier, later #>> '{database, name}' AS later"          \
	" FROM documents, built"

/* clang-format on */

/* Returns the later document's workload, in which each row of the view has its earlier counters. */
char *
workload_since(Server *server, const char *document, const char *before)
{
	Row since = {query(server, SINCE_SQL, document, before)};

	if (strcmp(text_of(since, "earlier"), text_of(since, "later")) != 0)
		fail(NULL, "the snapshot of --before is of database \"%s\", not \"%s\"",
			 visible(text_of(since, "earlier")), visible(text_of(since, "later")));
	if (!is_true(since, "ordered"))
		fail("Give --before the one from before the build.",
			 "the snapshot of --before is not the earlier of the two");
	if (!is_true(since, "counted"))
		fail("Outcomes need that extension on the host.",
			 "the snapshot of --before has nothing from pg_stat_statements");
	if (!is_true(since, "built"))
		warn_that(NULL, "no index was built between the two snapshots, so there is no outcome");
	return pg_strdup(text_of(since, "workload"));
}
