/* Carries each replica's report on drops to the primary, which makes one of them all. */
#include "cli/client.h"

#include "cli/messages.h"
#include "cli/report_drops.h"
#include "cli/text.h"

#define REPORT_SQL "SELECT " EXT "idx_advice_drop_report($1::jsonb)"

#define ADD_NODE_SQL "SELECT $1::jsonb || jsonb_build_object($2::text, $3::jsonb)"

/* Version 1.0 calls an index unused from the moment that it is built. */
#define OLD_DROPS_SQL                                                                              \
	"SELECT coalesce(jsonb_agg(to_jsonb(d) || jsonb_build_object('restore_steps',"                 \
	" ARRAY[restore_ddl])), '[]') FROM " EXT "idx_advice_drops() d WHERE reason <> 'unused'"

#define OLD_REPORT_SQL                                                                             \
	"SELECT jsonb_build_object('drops', $1::jsonb, 'waiting', '[]'::jsonb, 'warnings',"            \
	" '[]'::jsonb, 'notice', 'unused indexes are listed only with version 1.1 of the extension"    \
	" and of its library; after installing it, run ALTER EXTENSION " PROGRAM " UPDATE')"

#define ROWS_SQL                                                                                   \
	"SELECT index_name, reason, pg_size_pretty(bytes) AS size, ddl, covered_by,"                   \
	"   array_to_string(restore_steps, ';' || chr(10)) AS restore,"                                \
	"   to_char(unused_since, 'YYYY-MM-DD HH24:MI TZ') AS unused_since"                            \
	" FROM jsonb_to_recordset($1::jsonb -> 'drops') AS d (index_name text, reason text,"           \
	"   bytes int8, unused_since timestamptz, ddl text, restore_steps text[], covered_by text)"

#define REMARKS_SQL                                                                                \
	"SELECT true AS warns, 'Warning' AS label,"                                                    \
	"   'an index that is unused here may be in use on another node: ' || w AS text"               \
	" FROM jsonb_array_elements_text($1::jsonb -> 'warnings') w"                                   \
	" UNION ALL SELECT false, 'Note', n FROM jsonb_extract_path_text($1::jsonb, 'notice') n"       \
	" WHERE n IS NOT NULL"

static bool
can_report(const Server *server)
{
	return Min(server->script_release, server->library_release) >= RELEASE(1, 1);
}

/* Version 1.0 of the library refuses a later script's result type. */
static const char *
old_report(Server *server)
{
	server->quiet = true;

	const char *drops =
		server->script_release > server->library_release ? "[]" : query_text(server, OLD_DROPS_SQL);

	server->quiet = false;
	return query_text(server, OLD_REPORT_SQL, drops);
}

static const char *
joint_report(const Cluster *cluster)
{
	const char *others = "{}";

	for (int i = 0; i < cluster->nreplicas; i++)
	{
		Server *replica = cluster->replicas[i];
		const char *name = psprintf("replica %d (%s:%s)", i + 1, PQhost(replica->connection),
									PQport(replica->connection));
		const char *report = can_report(replica) ? query_text(replica, REPORT_SQL, NULL) : NULL;

		others = query_text(cluster->primary, ADD_NODE_SQL, others, name, report);
	}
	return query_text(cluster->primary, REPORT_SQL, others);
}

/* The warnings go to stderr as well, for whoever writes the report to a file. */
Drops
drops_collect(const Cluster *cluster)
{
	Server *server = cluster->primary;
	const char *json = can_report(server) ? joint_report(cluster) : old_report(server);
	Drops drops = {json, query(server, ROWS_SQL, json), query(server, REMARKS_SQL, json)};

	foreach_row (remark, drops.remarks)
		if (is_true(remark, "warns"))
			warn_that(NULL, "%s", visible(text_of(remark, "text")));
	return drops;
}

/* NULL if there is nothing to say. */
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
