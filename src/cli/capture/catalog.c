/*
 * Reads a host's schema, roles and profiles from its catalog.
 *
 * The host itself writes the JSON, in one read-only transaction.  Any login may read the catalog
 * and the sizes.  Only the statistics depend on privileges, and what is hidden is reported.
 */
#include "cli/client.h"

#include "cli/capture/catalog.h"
#include "cli/capture/schema_sql.h"
#include "cli/common/text.h"

/* clang-format off */

/* Values are printed so that any server reads them back.  Compiling would outlast the queries. */
#define BEGIN_SQL                                                                                  \
	"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL lock_timeout = '1s';"   \
	" SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;"                              \
	" SET LOCAL extra_float_digits = 3; SET LOCAL jit = off"

/* reset_val is what the session had before our own settings. */
#define DATABASE_SQL                                                                               \
	"SELECT json_build_object('name', datname, 'owner', pg_get_userbyid(datdba),"                  \
	"   'collate', datcollate, 'ctype', datctype, 'provider', j ->> 'datlocprovider',"             \
	"   'locale', coalesce(j ->> 'datlocale', j ->> 'daticulocale'),"                              \
	"   'search_path', (SELECT reset_val FROM pg_settings WHERE name = 'search_path'))"            \
	" FROM pg_database d, to_jsonb(d) j WHERE datname = current_database()"

#define SOURCE_SQL                                                                                 \
	"SELECT json_build_object('name', current_database() || ' on ' || $1::text,"                   \
	"   'server_version', current_setting('server_version_num')::int, 'captured_at', now(),"       \
	"   'settings', json_agg(json_build_object('name', name, 'value', reset_val)))"                \
	" FROM pg_settings WHERE name ~ '^(enable_|geqo)|_cost$|_collapse_limit$|^min_parallel_'"      \
	"   OR name IN ('effective_cache_size', 'constraint_exclusion', 'cursor_tuple_fraction',"      \
	"     'plan_cache_mode', 'recursive_worktable_factor', 'default_statistics_target',"           \
	"     'work_mem', 'hash_mem_multiplier', 'max_parallel_workers_per_gather')"

/* A role's setting for this database comes before its setting for all. */
#define ROLES_SQL                                                                                  \
	"SELECT coalesce(json_agg(r), '[]') FROM (SELECT rolname AS name,"                             \
	"   rolsuper OR rolbypassrls AS bypasses_rls,"                                                 \
	"   ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_auth_members m WHERE member = a.oid"          \
	"     AND coalesce((to_jsonb(m) ->> 'inherit_option')::bool, rolinherit)) AS member_of,"       \
	"   (SELECT substr(s, length('search_path=') + 1) FROM pg_db_role_setting,"                    \
	"       unnest(setconfig) s"                                                                   \
	"     WHERE setrole = a.oid AND s ~ '^search_path=' AND setdatabase IN (0,"                    \
	"       (SELECT oid FROM pg_database WHERE datname = current_database()))"                     \
	"     ORDER BY setdatabase DESC LIMIT 1) AS search_path"                                       \
	" FROM pg_roles a WHERE rolname !~ '^pg_' ORDER BY 1) r"

#define EXTENSIONS_SQL                                                                             \
	"SELECT coalesce(json_agg(json_build_object('name', extname, 'schema', nspname)"               \
	"   ORDER BY e.oid), '[]')"                                                                    \
	" FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace"

#define INVALID_SQL                                                                                \
	"SELECT coalesce(json_agg(indexrelid::regclass::text), '[]')"                                  \
	" FROM pg_index WHERE NOT indisvalid"

#define PAGES_OF(relation) "pg_relation_size(" relation ") / current_setting('block_size')::int"

/* $2 says whether values are wanted.  Release 13 has no -1 for a table that was never analyzed. */
#define PROFILES_SQL                                                                               \
	WITH_RELATIONS                                                                                 \
	", columns AS MATERIALIZED (SELECT schemaname, tablename,"                                     \
	"       json_agg(json_strip_nulls(to_json(c))) AS list"                                        \
	"   FROM pg_stats, LATERAL (SELECT attname, inherited, null_frac, avg_width, n_distinct,"      \
	"     correlation, most_common_freqs::text, most_common_elem_freqs::text,"                     \
	"     elem_count_histogram::text,"                                                             \
	"     CASE WHEN $2::bool THEN most_common_vals::text END AS most_common_vals,"                 \
	"     CASE WHEN $2::bool THEN histogram_bounds::text END AS histogram_bounds,"                 \
	"     CASE WHEN $2::bool THEN most_common_elems::text END AS most_common_elems) c"             \
	"   WHERE schemaname !~ '^pg_' GROUP BY 1, 2),"                                                \
	" indexes AS MATERIALIZED (SELECT indrelid, json_agg(json_build_object('name', i.relname,"     \
	"     'pages', " PAGES_OF("i.oid") ", 'relpages', i.relpages, 'reltuples', i.reltuples,"       \
	"     'idx_scan', pg_stat_get_numscans(i.oid), 'columns', list)) AS list"                      \
	"   FROM tables t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid"     \
	"     JOIN schemas n ON n.oid = i.relnamespace"                                                \
	"     LEFT JOIN columns ON (schemaname, tablename) = (nspname, i.relname)"                     \
	"   WHERE indisvalid GROUP BY 1)"                                                              \
	" SELECT coalesce(json_agg(p), '[]') AS profiles, count(*) AS tables,"                         \
	"   count(*) FILTER (WHERE hidden) AS hidden, min(name::text) FILTER (WHERE"                   \
	"       hidden) AS example"                                                                    \
	" FROM (SELECT t.oid, t.name, nspname, relname, relpages, reltuples, relallvisible,"           \
	"       reltoastrelid,"                                                                        \
	"     c.list AS columns, i.list AS indexes, c.list IS NULL AND reltuples > 0"                  \
	"       AND (NOT has_table_privilege(t.oid, 'SELECT') OR row_security_active(t.oid))"          \
	"       AS hidden"                                                                             \
	"   FROM tables t JOIN schemas n ON n.oid = relnamespace"                                      \
	"     LEFT JOIN columns c ON (schemaname, tablename) = (nspname, relname)"                     \
	"     LEFT JOIN indexes i ON indrelid = t.oid) t,"                                             \
	"   LATERAL (SELECT json_build_object('schema', nspname, 'name', relname,"                     \
	"     'pages', " PAGES_OF("t.oid") ", 'relpages', relpages, 'relallvisible', relallvisible,"   \
	"     'reltuples', CASE WHEN current_setting('server_version_num')::int < 140000"              \
	"       AND relpages = 0 THEN -1 ELSE reltuples END,"                                          \
	"     'toast_pages', " PAGES_OF("nullif(reltoastrelid, 0)") ","                                \
	"     'n_mod_since_analyze', pg_stat_get_mod_since_analyze(t.oid),"                            \
	"     'n_dead_tup', pg_stat_get_dead_tuples(t.oid),"                                           \
	"     'n_tup_ins', pg_stat_get_tuples_inserted(t.oid),"                                        \
	"     'n_tup_upd', pg_stat_get_tuples_updated(t.oid),"                                         \
	"     'n_tup_del', pg_stat_get_tuples_deleted(t.oid),"                                         \
	"     'indexes', indexes, 'columns', columns) AS p) p"

/*
 * What cannot be described while others hold or await their locks: those tables, the rest of their
 * partition trees, the views on them, and the tables whose policies read them.
 */
#define LOCKED_SQL                                                                                 \
	"WITH locked AS (SELECT coalesce(indrelid, relation) AS oid"                                   \
	"   FROM pg_locks LEFT JOIN pg_index ON indexrelid = relation"                                 \
	"   WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'"                              \
	"     AND database = (SELECT oid FROM pg_database WHERE datname = current_database())),"       \
	" roots AS (SELECT coalesce(pg_partition_root(oid), oid) AS oid FROM (TABLE locked"            \
	"   UNION SELECT polrelid FROM pg_policy p JOIN pg_depend ON objid = p.oid"                    \
	"     WHERE classid = 'pg_policy'::regclass AND refobjid IN (TABLE locked)) l)"                \
	" SELECT coalesce(array_agg(oid), '{}') AS oids, string_agg(oid::regclass::text, ', ')"        \
	"   FILTER (WHERE NOT relispartition AND relkind IN ('r', 'p', 'm', 'v')) AS names"            \
	" FROM pg_class WHERE coalesce(pg_partition_root(oid), oid) IN (TABLE roots)"                  \
	"   OR oid IN (SELECT ev_class FROM pg_rewrite r JOIN pg_depend ON objid = r.oid"              \
	"     WHERE classid = 'pg_rewrite'::regclass AND refobjid IN (TABLE locked"                    \
	"       UNION TABLE roots))"

/* clang-format on */

static void
put_member(StringInfo json, const char *key, const PGresult *result)
{
	appendStringInfo(json, ",\n\"%s\": %s", key, PQgetvalue(result, 0, 0));
}

/* Returns false, with nothing appended, if it met a lock and may try again. */
static bool
try_capture(Server *host, bool no_values, const char *left_out, StringInfo json, Words *gaps)
{
	transaction_begin(host);
	required(host, execute_alone(host, BEGIN_SQL, NULL, NULL));

	PGresult *schema = try_query(host, SCHEMA_SQL, left_out ? left_out : "{}");
	Row profiles = {succeeded(schema) ? try_query(host, PROFILES_SQL, left_out ? left_out : "{}",
												  as_bool(!no_values))
									  : schema};

	if (failed_with(profiles.result, LOCK_NOT_AVAILABLE) && left_out == NULL)
	{
		query(host, "ROLLBACK");
		return false;
	}
	if (!succeeded(profiles.result))
		fail_with(host, profiles.result);

	const char *place = PQhost(host->connection);

	put_member(json, "source", query(host, SOURCE_SQL, place[0] == '/' ? "localhost" : place));
	put_member(json, "database", query(host, DATABASE_SQL));
	put_member(json, "roles", query(host, ROLES_SQL));
	put_member(json, "extensions", query(host, EXTENSIONS_SQL));
	put_member(json, "schema", schema);
	put_member(json, "invalid_indexes", query(host, INVALID_SQL));
	put_member(json, "profiles", profiles.result);
	query(host, "COMMIT");
	if (number_of(profiles, "hidden") > 0)
		words_add(gaps,
				  psprintf("the statistics of %s, such as %s, are hidden from this login; it "
						   "needs SELECT or pg_read_all_data, and BYPASSRLS under row security",
						   counted(number_of(profiles, "hidden"), "table", "tables"),
						   visible(text_of(profiles, "example"))));
	return true;
}

/* Appends members of the snapshot, each after a comma.  What it could not get goes to the gaps. */
void
catalog_capture(Server *host, bool no_values, StringInfo json, Words *gaps)
{
	if (PQntuples(query(host, "SELECT FROM pg_namespace WHERE nspname = '_timescaledb_internal'")) >
		0)
		words_add(gaps, "TimescaleDB's chunks are left out, so hypertables get no advice; that "
						"needs the extension in the database itself");
	if (try_capture(host, no_values, NULL, json, gaps))
		return;

	/* A table without its indexes would get advice that it already has, so it goes whole. */
	Row locked = {query(host, LOCKED_SQL)};

	if (has(locked, "names"))
		words_add(gaps, psprintf("these were locked by another session, and are left out: %s",
								 visible(text_of(locked, "names"))));
	try_capture(host, no_values, text_of(locked, "oids"), json, gaps);
}
