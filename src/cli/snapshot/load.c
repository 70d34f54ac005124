/*
 * Turns a snapshot into a database of the private server, ready to advise.
 *
 * A snapshot can come from a stranger.  The superuser takes only quoted names from it, to create
 * the database, the roles and the extensions, and is then locked out before any of the snapshot's
 * SQL is sent.  All the rest, advising included, is done by a login that is no superuser and can
 * become none.  So the server itself refuses COPY to a program or file, a function in C or in an
 * untrusted language, and whatever else would reach outside the database.
 */
#include "cli/client.h"

#include "access/transam.h"

#include "cli/common/extension.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/snapshot/before.h"
#include "cli/snapshot/load.h"
#include "cli/snapshot/private_server.h"
#include "cli/snapshot/schema.h"

#define OWNER "idxadvise_owner"
#define OUR_SCHEMA "idxadvise_private"

/* How many lost objects or statements are named. */
#define MAX_LISTED 10
#define SHOWN_QUERY_LENGTH "100"

/* The document is parsed once, and each of its members kept as a row. */
#define PARTS OUR_SCHEMA ".parts"
#define PART(key) "(SELECT value FROM " PARTS " WHERE key = '" key "')"

/* clang-format off */

/*
 * Ways to create the database, best first.  Whether the collation is C decides which indexes can
 * serve LIKE, so a locale that this system lacks is replaced by ICU's before it is by C.
 */
#define DATABASE_SQL                                                                               \
	"SELECT name, coalesce(locale, \"collate\") AS locale, how = 3 AS differs,"                    \
	"   format('CREATE DATABASE %I OWNER " OWNER " TEMPLATE template0 %s', name, options) AS sql"  \
	" FROM json_to_record($1::json -> 'database') AS d (name text, \"collate\" text, ctype text,"  \
	"     provider text, locale text),"                                                            \
	"   LATERAL (VALUES (1, CASE WHEN provider IS DISTINCT FROM"                                   \
	"       'i' THEN format('LC_COLLATE %L LC_CTYPE %L',"                                          \
	"       CASE provider WHEN 'b' THEN 'C' ELSE \"collate\" END, ctype) END),"                    \
	"     (2, CASE WHEN provider = 'i' OR provider IS DISTINCT FROM 'b' AND \"collate\" !~"        \
	"       '^(C|POSIX)\\M'"                                                                       \
	"       THEN format('LOCALE_PROVIDER icu ICU_LOCALE %L LC_CTYPE ''C.UTF-8''',"                 \
	"         coalesce(locale, substring(\"collate\" FROM '^[a-z]{2}(?=_)'), 'en')) END),"         \
	"     (3, '')) w (how, options)"                                                               \
	" WHERE options IS NOT NULL ORDER BY how"

#define PREPARE_SQL                                                                                \
	"CREATE SCHEMA " OUR_SCHEMA "; CREATE TABLE " PARTS " (key text, value jsonb);"                \
	" CREATE EXTENSION " PROGRAM " SCHEMA " OUR_SCHEMA ";"                                         \
	" GRANT EXECUTE ON FUNCTION " OUR_SCHEMA ".idx_advice_import,"                                 \
	"   " OUR_SCHEMA ".idx_advice_import_workload TO " OWNER

/*
 * An invalid index serves no plan but holds its name, and a rollout must drop it.  No command makes
 * one, so the owner gets a function of ours that does only that.
 */
#define INVALIDATOR_SQL                                                                            \
	"CREATE FUNCTION " OUR_SCHEMA ".invalidate(oid) RETURNS void LANGUAGE sql SECURITY DEFINER"    \
	" SET search_path = pg_catalog, pg_temp BEGIN ATOMIC UPDATE pg_catalog.pg_index"               \
	"   SET indisvalid = false WHERE indexrelid = $1"                                              \
	"   AND indexrelid >= " CppAsString2(FirstNormalObjectId) "; END"

#define INVALIDATE_SQL                                                                             \
	"SELECT " EXT "invalidate(to_regclass(name))"                                                  \
	" FROM jsonb_array_elements_text(" PART("invalid_indexes") ") name"

#define ROLE_ROWS                                                                                  \
	"jsonb_to_recordset(" PART("roles") ")"                                                        \
	" AS r (name name, bypasses_rls bool, member_of name[], search_path text)"

/* The cast to name comes first, since a longer text would be cut to another role's name. */
#define ROLES_SQL                                                                                  \
	"SELECT format('CREATE ROLE %I %s IN ROLE pg_read_all_data ROLE " OWNER "',"                   \
	"   name, CASE WHEN bypasses_rls THEN 'BYPASSRLS' END) AS sql FROM " ROLE_ROWS

/* Only roles that we made can be joined: never the superuser, nor pg_execute_server_program. */
#define MEMBERSHIPS_SQL                                                                            \
	"WITH made AS (SELECT rolname FROM pg_roles WHERE NOT (rolcanlogin"                            \
	"       OR rolsuper) AND rolname !~ '^pg_')"                                                   \
	" SELECT format('GRANT %I TO %I', parent, name) AS sql FROM " ROLE_ROWS ","                    \
	"   unnest(member_of) parent WHERE parent IN (TABLE made) AND name IN (TABLE made)"

/*
 * An extension's script runs as the superuser, and its functions are then open to the snapshot.
 * So we install only those that PostgreSQL calls trusted, and the well-known ones that bring types
 * and index methods.  Others, such as dblink or plpython3u, are not installed even if present.
 */
#define EXTENSIONS_SQL                                                                             \
	"SELECT e.name, v.name IS NOT NULL AS present, trusted OR e.name IN ('postgis', 'vector',"     \
	"     'earthdistance', 'bloom', 'rum', 'ip4r', 'semver', 'pg_bigm', 'hll', 'h3') AS allowed,"  \
	"   format('CREATE SCHEMA IF NOT EXISTS %I AUTHORIZATION " OWNER "', e.schema) AS schema_sql," \
	"   format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %I', e.name, e.schema) AS sql"            \
	" FROM ROWS FROM (jsonb_to_recordset(" PART("extensions") ") AS (name name, schema name))"     \
	"     WITH ORDINALITY e LEFT JOIN pg_available_extensions a USING (name)"                      \
	"   LEFT JOIN pg_available_extension_versions v"                                               \
	"     ON (v.name, v.version) = (a.name, a.default_version)"                                    \
	" WHERE e.name NOT IN ('plpgsql', 'pg_stat_statements', '" PROGRAM "') ORDER BY ordinality"

/*
 * Some objects are given to their owners, who must then be able to create them.  Any role may plan
 * a write.  pg_write_all_data will not do for that, since it reaches the catalog through views.
 */
#define OPEN_UP_SQL                                                                                \
	"ALTER DEFAULT PRIVILEGES FOR ROLE " OWNER " GRANT CREATE ON SCHEMAS TO PUBLIC;"               \
	" ALTER DEFAULT PRIVILEGES FOR ROLE " OWNER " GRANT INSERT, UPDATE, DELETE"                    \
	"   ON TABLES TO PUBLIC;"                                                                      \
	" ALTER DEFAULT PRIVILEGES FOR ROLE " OWNER " GRANT USAGE, UPDATE ON SEQUENCES TO PUBLIC;"     \
	" GRANT CREATE ON SCHEMA public TO PUBLIC"

#define OBJECTS_SQL                                                                                \
	"SELECT * FROM jsonb_to_recordset(" PART("schema") ") AS o (object text, sql text)"

#define PROFILES_SQL                                                                               \
	"SELECT " EXT "idx_advice_import(jsonb_build_object('format', 1, 'records', '[]'::jsonb,"      \
	"   'source', " PART("source") ", 'profiles', " PART("profiles") "))"

/*
 * The workload, with each entry's search path and the role to plan it as.  A role may run only its
 * own views and functions, so that is their owner, unless row security restricts the host's role.
 * A log names the login, which may have run SET ROLE, so pg_stat_statements has the last word.
 * Queries of the catalog, a capture's among them, can get no index and may not parse here.
 */
#define WITH_ENTRIES                                                                               \
	"WITH roles AS MATERIALIZED (SELECT DISTINCT ON (name) name::text, search_path,"               \
	"     NOT rolbypassrls AND EXISTS (SELECT FROM pg_class WHERE relrowsecurity AND"              \
	"       (relforcerowsecurity OR NOT pg_has_role(a.oid, relowner, 'USAGE'))) AS restricted"     \
	"   FROM " ROLE_ROWS " JOIN pg_roles a ON rolname = name"                                      \
	"   WHERE NOT (rolcanlogin OR rolsuper) AND rolname !~ '^pg_'),"                               \
	" counted AS MATERIALIZED (SELECT c ->> 'statement_id' AS id, array_agg(c ->> 'role'"          \
	"     ORDER BY c #> '{counters, calls}' DESC) AS runners,"                                     \
	"     to_jsonb(min((c ->> 'since')::float8)) AS since"                                         \
	"   FROM jsonb_array_elements(" PART("workload") ") c WHERE c ? 'counters' GROUP BY 1),"       \
	" entries AS MATERIALIZED (SELECT row_number() OVER (ORDER BY written) AS place,"              \
	"     e || jsonb_build_object("                                                                \
	"     'since', coalesce(e -> 'since', counted.since),"                                         \
	"     'until', extract(epoch FROM (" PART("source") " ->> 'captured_at')::timestamptz),"       \
	"     'role', CASE WHEN restricted THEN name ELSE '" OWNER "' END,"                            \
	"     'search_path', regexp_replace(coalesce(e ->> 'search_path', search_path,"                \
	"       " PART("database") " ->> 'search_path'), '\"?\\$user\"?',"                             \
	"       replace(quote_ident(coalesce(name, 'public')), '\\', '\\\\'))) AS e"                   \
	"   FROM jsonb_array_elements(" PART("workload") ") WITH ORDINALITY w (e, written)"            \
	"     LEFT JOIN counted ON id = e ->> 'statement_id'"                                          \
	"     LEFT JOIN roles ON name = CASE WHEN e ->> 'role' = ANY (runners) THEN e ->> 'role'"      \
	"       ELSE coalesce(runners[1], e ->> 'role', " PART("database") " ->> 'owner') END"         \
	"   WHERE e ->> 'query' !~ '\\mpg_stat_statements'"                                            \
	"     AND NOT EXISTS (SELECT FROM regexp_matches(e ->> 'query',"                               \
	"       '\\m(?:from|join)\\s+\\(*(?:\\w+\\.)?(pg_\\w+)', 'gi') m"                              \
	"     WHERE to_regclass(m[1]) IS NOT NULL))"

/* If most statements are planned as a restricted role, the views and functions become its own. */
#define HAND_OVER_SQL                                                                              \
	WITH_ENTRIES                                                                                   \
	", busiest AS (SELECT mode() WITHIN GROUP (ORDER BY e ->> 'role') AS role FROM entries)"       \
	" SELECT format('ALTER %s OWNER TO %I', object, role) AS sql FROM busiest,"                    \
	"   (SELECT 'ROUTINE ' || oid::regprocedure, proowner FROM pg_proc"                            \
	"     UNION ALL SELECT 'VIEW ' || oid::regclass, relowner FROM pg_class WHERE relkind = 'v'"   \
	"     UNION ALL SELECT 'TABLE ' || oid::regclass, relowner FROM pg_class"                      \
	"       WHERE relforcerowsecurity) o (object, owner)"                                          \
	" WHERE owner = '" OWNER "'::regrole AND role <> '" OWNER "'"

#define WORKLOAD_SQL                                                                               \
	WITH_ENTRIES                                                                                   \
	" SELECT min(left(regexp_replace(e ->> 'query', '\\s+', ' ', 'g'), " SHOWN_QUERY_LENGTH "))"   \
	"   || ': ' || problem AS item"                                                                \
	" FROM " EXT "idx_advice_import_workload((SELECT coalesce(jsonb_agg(e ORDER BY place), '[]')"  \
	"   FROM entries)) JOIN entries ON place = entry WHERE problem IS NOT NULL"                    \
	" GROUP BY problem ORDER BY count(*) DESC, 1"

#define VERSIONS_SQL                                                                               \
	"SELECT (" PART("source") " ->> 'server_version')::int / 10000 AS host,"                       \
	"   current_setting('server_version_num')::int / 10000 AS local"

/* clang-format on */

#define GAPS_SQL "SELECT jsonb_array_elements_text(" PART("gaps") ") AS gap"

static PGresult *
run(Server *server, const char *sql)
{
	return execute_alone(server, sql, NULL, NULL);
}

static void
warn_of_list(const char *heading, const Words *items)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < Min(items->count, MAX_LISTED); i++)
		appendStringInfo(&text, "\n  %s", visible(items->items[i]));
	if (items->count > MAX_LISTED)
		appendStringInfo(&text, "\n  and %s more", figure_text(items->count - MAX_LISTED));
	if (items->count > 0)
		warn_that(NULL, "%s%s", heading, text.data);
}

/* Returns the database's name, which is the host's. */
static const char *
create_database(const char *document, const char *label)
{
	Server *server = private_server_connect(PRIVATE_SUPERUSER, "template1");
	PGresult *result = NULL;

	server->label = label;
	server->quiet = true;
	if (PQntuples(query(server, "SELECT FROM pg_available_extensions WHERE name = $1", PROGRAM)) ==
		0)
		fail("Run \"make install\" in its sources.",
			 "the local PostgreSQL lacks the extension " PROGRAM);
	required(server, run(server, "DROP DATABASE postgres"));
	required(server, run(server, "CREATE ROLE " OWNER " LOGIN BYPASSRLS"
								 " IN ROLE pg_read_all_stats, pg_read_all_data"));

	PGresult *ways = try_query(server, DATABASE_SQL, document);

	/* For malformed JSON, this has the line. */
	if (!succeeded(ways) && PQresultErrorField(ways, PG_DIAG_CONTEXT) != NULL)
		hint_on_failure(PQresultErrorField(ways, PG_DIAG_CONTEXT));
	foreach_row (way, required(server, ways))
		if (succeeded(result = run(server, text_of(way, "sql"))))
		{
			if (is_true(way, "differs"))
				warn_that(
					NULL,
					"this system lacks the locale \"%s\", so text is taken to sort as in \"C\"",
					visible(text_of(way, "locale")));
			PQfinish(server->connection);
			return text_of(way, "name");
		}
	fail_with(server, result);
}

static void
create_extensions(Server *server, Words *losses)
{
	foreach_row (extension, query(server, EXTENSIONS_SQL))
	{
		const char *cause = "it is not installed here";

		if (is_true(extension, "present") && !is_true(extension, "allowed"))
			cause = "it is not trusted";
		else if (is_true(extension, "present"))
		{
			/* This fails for pg_catalog, which is there anyway. */
			PQclear(run(server, text_of(extension, "schema_sql")));
			cause =
				PQresultErrorField(run(server, text_of(extension, "sql")), PG_DIAG_MESSAGE_PRIMARY);
		}

		/* One that must be preloaded may end the connection, as TimescaleDB does. */
		if (PQstatus(server->connection) != CONNECTION_OK)
			PQreset(server->connection);
		if (cause != NULL)
			words_add(losses, psprintf("extension %s: %s", text_of(extension, "name"), cause));
	}
}

/* All that needs the superuser.  A role that cannot be created costs only the policies for it. */
static void
prepare_database(const char *database, const char *document, const char *before, const char *label,
				 Words *losses)
{
	Server *server = private_server_connect(PRIVATE_SUPERUSER, database);

	server->label = label;
	server->quiet = true;
	required(server, run(server, PREPARE_SQL));
	required(server, run(server, INVALIDATOR_SQL));
	required(server, run(server, OPEN_UP_SQL));
	query(server, "INSERT INTO " PARTS " SELECT * FROM jsonb_each($1::jsonb)", document);
	if (before != NULL)
		query(server, "UPDATE " PARTS " SET value = $1::jsonb WHERE key = 'workload'",
			  workload_since(server, document, before));
	foreach_row (role, query(server, ROLES_SQL))
		PQclear(run(server, text_of(role, "sql")));
	foreach_row (membership, query(server, MEMBERSHIPS_SQL))
		PQclear(run(server, text_of(membership, "sql")));
	create_extensions(server, losses);
	required(server, run(server, "ALTER ROLE " PRIVATE_SUPERUSER " NOLOGIN"));
	PQfinish(server->connection);
}

/*
 * The private server must be starting.  "before" is an earlier snapshot, or NULL.  The label opens
 * any error in the documents.
 */
Server *
snapshot_load(const char *document, const char *before, const char *label)
{
	const char *database = create_database(document, label);
	Words losses = {0};
	Words unplanned = {0};

	prepare_database(database, document, before, label, &losses);

	Server *copy = private_server_connect(OWNER, database);

	require_extension(copy);
	copy->label = label;

	Row versions = {query(copy, VERSIONS_SQL)};

	foreach_row (gap, query(copy, GAPS_SQL))
		warn_that(NULL, "%s", visible(text_of(gap, "gap")));
	if (number_of(versions, "host") != number_of(versions, "local"))
		warn_that(
			NULL,
			"the host runs PostgreSQL %s, and the planner here is that of %s, so plans can differ",
			text_of(versions, "host"), text_of(versions, "local"));
	schema_create(copy, query(copy, OBJECTS_SQL), &losses);
	warn_of_list("these could not be created here, so advice does not know of them:", &losses);
	query(copy, INVALIDATE_SQL);
	foreach_row (change, query(copy, HAND_OVER_SQL))
		PQclear(run(copy, text_of(change, "sql")));
	query(copy, PROFILES_SQL);
	foreach_row (problem, query(copy, WORKLOAD_SQL))
		words_add(&unplanned, text_of(problem, "item"));
	warn_of_list("statements such as these could not be used:", &unplanned);
	copy->label = "";
	return copy;
}
