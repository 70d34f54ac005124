/*
 * Fetches the indexes to drop, on which all the nodes given must agree.
 *
 * Each node counts only its own index scans.  The client carries each replica's report to
 * the primary, which makes the decision.
 */
#include "cli/client.h"

#include "cli/common/messages.h"
#include "cli/common/release_1_0.h"
#include "cli/common/text.h"
#include "cli/report/drops.h"

#define REPORT_SQL "SELECT " EXT "idx_advice_drop_report($1::jsonb)"

/* A copy has neither the host's scans nor its sizes, and may have lost some of its indexes. */
#define NO_DROPS                                                                                   \
	"{\"drops\": [], \"waiting\": [], \"warnings\": [],"                                           \
	" \"notice\": \"indexes to drop are listed only where the extension is in the database "       \
	"itself\"}"

#define ADD_NODE_SQL "SELECT $1::jsonb || jsonb_build_object($2::text, $3::jsonb)"

/* The tenants' indexes of one name make one row, with the statements for the largest. */
#define DROP_ROWS_SQL                                                                              \
	"SELECT index_name || CASE WHEN alike > 1 THEN format(' (one of %s tenants: see "              \
	"idx_advice_drops())', alike)"                                                                 \
	"   ELSE '' END AS index_name, reason, pg_size_pretty(all_bytes) AS size, ddl, covered_by,"    \
	"   array_to_string(restore_steps, ';' || chr(10)) AS restore,"                                \
	"   to_char(unused_since, 'YYYY-MM-DD HH24:MI TZ') AS unused_since"                            \
	" FROM (SELECT *, count(*) OVER w AS alike, sum(bytes) OVER w AS all_bytes,"                   \
	"     min(ordinality) OVER w AS first"                                                         \
	"   FROM ROWS FROM (jsonb_to_recordset($1::jsonb -> 'drops') AS (index_name text, reason "     \
	"text,"                                                                                        \
	"     bytes int8, unused_since timestamptz, ddl text, restore_steps text[], covered_by text,"  \
	"     family text)) WITH ORDINALITY"                                                           \
	"   WINDOW w AS (PARTITION BY coalesce(family, index_name), reason)) d"                        \
	" WHERE ordinality = first ORDER BY all_bytes DESC, ordinality"

#define REMARKS_SQL                                                                                \
	"SELECT true AS warns, 'Warning' AS label,"                                                    \
	"   'an index that is unused here may be in use on another node: ' || w AS text"               \
	" FROM jsonb_array_elements_text($1::jsonb -> 'warnings') w"                                   \
	" UNION ALL SELECT false, 'Note', n FROM jsonb_extract_path_text($1::jsonb, 'notice') n"       \
	" WHERE n IS NOT NULL"

/* Version 1.0 of the library refuses a later script's result type. */
static const char *
old_report(Server *server)
{
	server->quiet = true;

	const char *drops =
		server->script_release > server->library_release ? "[]" : query_text(server, DROPS_1_0_SQL);

	server->quiet = false;
	return query_text(server, DROP_REPORT_1_0_SQL, drops);
}

/* Each replica's report goes to the primary, which lists an index only if all of them agree. */
static const char *
joint_report(const Cluster *cluster)
{
	const char *others = "{}";

	for (int i = 0; i < cluster->nreplicas; i++)
	{
		Server *replica = cluster->replicas[i];
		const char *name = psprintf("replica %d (%s:%s)", i + 1, PQhost(replica->connection),
									PQport(replica->connection));
		const char *report =
			server_release(replica) >= RELEASE(1, 1) ? query_text(replica, REPORT_SQL, NULL) : NULL;

		others = query_text(cluster->primary, ADD_NODE_SQL, others, name, report);
	}
	return query_text(cluster->primary, REPORT_SQL, others);
}

/* The warnings go to stderr as well, for whoever writes the report to a file. */
Drops
drops_collect(const Cluster *cluster)
{
	Server *server = cluster->primary;
	const char *json = cluster->from_snapshot                    ? NO_DROPS
					   : server_release(server) >= RELEASE(1, 1) ? joint_report(cluster)
																 : old_report(server);
	Drops drops = {json, query(server, DROP_ROWS_SQL, json), query(server, REMARKS_SQL, json)};

	foreach_row (remark, drops.remarks)
		if (is_true(remark, "warns"))
			warn_that(NULL, "%s", visible(text_of(remark, "text")));
	return drops;
}

/* Returns NULL if there is nothing to say about drops. */
const char *
drops_heading(const Drops *drops)
{
	if (PQntuples(drops->rows) > 0)
		return "Indexes to drop";
	return PQntuples(drops->remarks) > 0 ? "No index to drop" : NULL;
}

char *
drop_reason(Row drop)
{
	const char *reason = text_of(drop, "reason");

	if (has(drop, "covered_by"))
		return psprintf("%s, since %s does its work", reason, text_of(drop, "covered_by"));
	if (has(drop, "unused_since"))
		return psprintf("%s since %s", reason, text_of(drop, "unused_since"));
	return pg_strdup(reason);
}
