/*
 * The query that writes a host's schema as a list of commands, on any release from 13.
 *
 * pg_dump will not do: it refuses a newer host, needs every table locked and readable, and prints
 * psql commands.  We also need less, only what the planner looks at, so there are no defaults,
 * triggers, grants or tablespaces, and a materialized view becomes a table.
 *
 * Each table is complete before it is attached to its parent, which then adopts its indexes.
 * Within a stage the order is that of the OIDs, and the loader retries what comes too early.
 * Columns that only some releases have are read through to_jsonb().
 */
#ifndef IDXADVISE_CLI_CAPTURE_SCHEMA_SQL_H
#define IDXADVISE_CLI_CAPTURE_SCHEMA_SQL_H

/* clang-format off */

/* The object is in a user's schema, and no extension or other object brings it along. */
#define USERS_OWN(catalog, alias, schema)                                                          \
	" " alias "." schema " IN (SELECT oid FROM schemas) AND NOT EXISTS (SELECT FROM pg_depend"     \
	" WHERE classid = '" catalog "'::regclass AND objid = " alias ".oid AND objsubid = 0"          \
	" AND (deptype = 'e' OR deptype = 'i' AND classid <> 'pg_class'::regclass))"

/* $1 has the relations to leave out.  On a copy, a hypertable's chunks would each get advice. */
#define WITH_RELATIONS                                                                             \
	"WITH schemas AS (SELECT oid, nspname FROM pg_namespace"                                       \
	"   WHERE nspname !~ '^(pg|_timescaledb)_' AND nspname <> 'information_schema'),"              \
	" relations AS MATERIALIZED (SELECT c.*, c.oid::regclass AS name FROM pg_class c"              \
	"   WHERE relkind IN ('r', 'p', 'm', 'v', 'S') AND c.oid <> ALL ($1::oid[]) AND"               \
	USERS_OWN("pg_class", "c", "relnamespace") "),"                                                \
	" tables AS (SELECT * FROM relations WHERE relkind IN ('r', 'p', 'm'))"

#define COLUMNS_OF(relation)                                                                       \
	"(SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),"       \
	"   CASE WHEN attcollation <> (SELECT typcollation FROM pg_type WHERE oid = atttypid)"         \
	"     THEN ' COLLATE ' || attcollation::regcollation END,"                                     \
	"   CASE WHEN attgenerated = 'v' THEN (SELECT format(' GENERATED ALWAYS AS (%s) VIRTUAL',"     \
	"     pg_get_expr(adbin, adrelid)) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid,"        \
	"       attnum)) END,"                                                                         \
	"   CASE WHEN attnotnull THEN ' NOT NULL' END), ', ' ORDER BY attnum)"                         \
	" FROM pg_attribute WHERE attrelid = " relation " AND attnum > 0 AND NOT attisdropped)"

#define SCHEMAS_SQL                                                                                \
	"SELECT 1, oid, 'schema ' || oid::regnamespace,"                                               \
	"   'CREATE SCHEMA IF NOT EXISTS ' || oid::regnamespace FROM schemas"

#define COLLATIONS_SQL                                                                             \
	"SELECT 2, c.oid, 'collation ' || c.oid::regcollation,"                                        \
	"   format('CREATE COLLATION %s (PROVIDER = %s, LOCALE = %L, DETERMINISTIC = %s)',"            \
	"     c.oid::regcollation, CASE collprovider WHEN 'i' THEN 'icu' ELSE 'libc' END,"             \
	"     coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'collcollate'),"               \
	"     collisdeterministic::text)"                                                              \
	" FROM pg_collation c, to_jsonb(c) j WHERE" USERS_OWN("pg_collation", "c", "collnamespace")

/* Only the name matters to an index on to_tsvector(). */
#define SEARCH_CONFIGURATIONS_SQL                                                                  \
	"SELECT 2, c.oid, 'text search configuration ' || c.oid::regconfig,"                           \
	"   format('CREATE TEXT SEARCH CONFIGURATION %s (COPY = simple)', c.oid::regconfig)"           \
	" FROM pg_ts_config c WHERE" USERS_OWN("pg_ts_config", "c", "cfgnamespace")

#define TYPES_SQL                                                                                  \
	"SELECT 3, t.oid, 'type ' || t.oid::regtype, CASE typtype"                                     \
	"   WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype, (SELECT string_agg("   \
	"     quote_literal(enumlabel), ', ' ORDER BY enumsortorder)"                                  \
	"       FROM pg_enum WHERE enumtypid = t.oid))"                                                \
	"   WHEN 'd' THEN format('CREATE DOMAIN %s AS %s%s', t.oid::regtype,"                          \
	"     format_type(typbasetype, typtypmod), ' COLLATE ' || nullif(nullif(typcollation, 0),"     \
	"       (SELECT b.typcollation FROM pg_type b WHERE b.oid = t.typbasetype))::regcollation)"    \
	"   WHEN 'r' THEN format('CREATE TYPE %s AS RANGE (SUBTYPE = %s)', t.oid::regtype,"            \
	"     (SELECT rngsubtype::regtype FROM pg_range WHERE rngtypid = t.oid))"                      \
	"   ELSE format('CREATE TYPE %s AS (%s)', t.oid::regtype, " COLUMNS_OF("typrelid") ") END"     \
	" FROM pg_type t WHERE typtype IN ('e', 'd', 'r', 'c') AND"                                    \
	USERS_OWN("pg_type", "t", "typnamespace")

#define FUNCTIONS_SQL                                                                              \
	"SELECT 3, p.oid, 'function ' || p.oid::regprocedure, CASE prokind"                            \
	"   WHEN 'f' THEN pg_get_functiondef(p.oid)"                                                   \
	"   ELSE (SELECT format('CREATE AGGREGATE %s.%I (%s) (SFUNC = %s, STYPE = %s%s%s)',"           \
	"       pronamespace::regnamespace, proname,"                                                  \
	"       coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), aggtransfn,"              \
	"       aggtranstype::regtype, ', FINALFUNC = ' || nullif(aggfinalfn::oid, 0)::regproc,"       \
	"       ', INITCOND = ' || quote_literal(agginitval))"                                         \
	"     FROM pg_aggregate WHERE aggfnoid = p.oid) END"                                           \
	" FROM pg_proc p WHERE prokind IN ('f', 'a')"                                                  \
	"   AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass"                 \
	"     AND objid = p.oid AND refclassid = 'pg_class'::regclass AND refobjid = ANY ($1::oid[]))" \
	"   AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) AND"                  \
	USERS_OWN("pg_proc", "p", "pronamespace")

#define OPERATORS_SQL                                                                              \
	"SELECT 3, o.oid, 'operator ' || o.oid::regoperator,"                                          \
	"   format('CREATE OPERATOR %s.%s (FUNCTION = %s%s%s%s)', oprnamespace::regnamespace,"         \
	"       oprname,"                                                                              \
	"     oprcode, ', LEFTARG = ' || nullif(oprleft, 0)::regtype,"                                 \
	"     ', RIGHTARG = ' || nullif(oprright, 0)::regtype,"                                        \
	"     ', RESTRICT = ' || nullif(oprrest::oid, 0)::regproc)"                                    \
	" FROM pg_operator o WHERE" USERS_OWN("pg_operator", "o", "oprnamespace")

#define RELATIONS_SQL                                                                              \
	"SELECT CASE relkind WHEN 'v' THEN 7 ELSE 3 END, r.oid,"                                       \
	"   CASE relkind WHEN 'v' THEN 'view ' WHEN 'S' THEN 'sequence ' ELSE 'table ' END || name,"   \
	"   CASE relkind WHEN 'S' THEN 'CREATE SEQUENCE ' || name"                                     \
	"     WHEN 'v' THEN format('CREATE VIEW %s%s AS %s', name, options, pg_get_viewdef(r.oid))"    \
	"     ELSE format('CREATE TABLE %s (%s)%s%s', name, " COLUMNS_OF("r.oid") ","                  \
	"       CASE relkind WHEN 'p' THEN ' PARTITION BY ' || pg_get_partkeydef(r.oid) END, options)" \
	"   END"                                                                                       \
	" FROM relations r, LATERAL (SELECT ' WITH (' || string_agg(o, ', ') || ')' AS options"        \
	"   FROM unnest(reloptions) o WHERE o ~ '^(fillfactor|parallel_workers|security_\\w+)=') o"

/* A partition gets its parent's foreign keys by being attached. */
#define CONSTRAINTS_SQL                                                                            \
	"SELECT CASE contype WHEN 'f' THEN 6 ELSE 4 END, c.oid,"                                       \
	"   format('constraint %I on %s', conname, name),"                                             \
	"   format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid))" \
	" FROM tables t JOIN pg_constraint c ON conrelid = t.oid"                                      \
	" WHERE contype IN ('c', 'p', 'u', 'x') OR contype = 'f' AND conparentid = 0"

/* What a failed build has left comes after the partitions, so that no parent adopts it. */
#define INDEXES_SQL                                                                                \
	"SELECT CASE WHEN indisvalid THEN 4 ELSE 6 END, indexrelid, 'index ' || indexrelid::regclass," \
	"   pg_get_indexdef(indexrelid)"                                                               \
	" FROM tables t JOIN pg_index ON indrelid = t.oid WHERE NOT EXISTS (SELECT"                    \
	"   FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))"

#define PARENTS_SQL                                                                                \
	"SELECT 5, t.oid, format('the place of %s in %s', name, inhparent::regclass),"                 \
	"   CASE WHEN relispartition THEN format('ALTER TABLE %s ATTACH PARTITION %s %s',"             \
	"       inhparent::regclass, name, pg_get_expr(relpartbound, t.oid))"                          \
	"     ELSE format('ALTER TABLE %s INHERIT %s', name, inhparent::regclass) END"                 \
	" FROM tables t JOIN pg_inherits ON inhrelid = t.oid"

#define POLICIES_SQL                                                                               \
	"SELECT 8, p.oid, format('policy %I on %s', polname, name),"                                   \
	"   format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, name,"                    \
	"     CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,"                       \
	"     CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'"        \
	"       WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,"                                                \
	"     (SELECT string_agg(CASE r WHEN 0 THEN 'PUBLIC' ELSE r::regrole::text END, ', ')"         \
	"       FROM unnest(polroles) r),"                                                             \
	"     ' USING (' || pg_get_expr(polqual, polrelid) || ')',"                                    \
	"     ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')"                          \
	" FROM tables t JOIN pg_policy p ON polrelid = t.oid"

/* The owner is exempt from a table's policies, so only these tables keep theirs. */
#define ROW_SECURITY_SQL                                                                           \
	"SELECT 9, oid, 'row security on ' || name,"                                                   \
	"   format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY%s', name, CASE WHEN relforcerowsecurity"  \
	"     THEN ', FORCE ROW LEVEL SECURITY' WHEN relowner::regrole::text !~ '^pg_'"                \
	"     THEN ', OWNER TO ' || relowner::regrole END)"                                            \
	" FROM tables WHERE relrowsecurity"

/*
 * An index may hold only the code of a superuser or of its table's owner.  On a copy, one role
 * stands for the superusers and for the owner of most tables.  The others keep their tables, and
 * whatever an index could run.
 */
#define OWNERS_SQL                                                                                 \
	"SELECT 10, o.oid, 'the owner of ' || name,"                                                   \
	"   format('ALTER %s %s OWNER TO %I', kind, name, rolname)"                                    \
	" FROM (SELECT oid, 'TABLE', name::text, relowner FROM tables"                                 \
	"   UNION ALL SELECT oid, 'FUNCTION', oid::regprocedure::text, proowner FROM pg_proc p"        \
	"     WHERE prokind = 'f' AND provolatile = 'i' AND" USERS_OWN("pg_proc", "p", "pronamespace") \
	"   UNION ALL SELECT oid, 'OPERATOR', oid::regoperator::text, oprowner FROM pg_operator o"     \
	"     WHERE" USERS_OWN("pg_operator", "o", "oprnamespace")                                     \
	"   UNION ALL SELECT oid, 'TYPE', oid::regtype::text, typowner FROM pg_type t"                 \
	"     WHERE typtype IN ('e', 'd', 'r', 'c') AND" USERS_OWN("pg_type", "t", "typnamespace")     \
	"   ) o (oid, kind, name, owner) JOIN pg_roles r ON r.oid = owner"                             \
	" WHERE owner <> (SELECT mode() WITHIN GROUP (ORDER BY relowner) FROM tables)"                 \
	"   AND (kind = 'TABLE' OR NOT rolsuper) AND rolname !~ '^pg_'"

#define SCHEMA_SQL                                                                                 \
	WITH_RELATIONS                                                                                 \
	" SELECT coalesce(json_agg(o ORDER BY stage, oid), '[]') FROM (" SCHEMAS_SQL                   \
	" UNION ALL " COLLATIONS_SQL " UNION ALL " SEARCH_CONFIGURATIONS_SQL " UNION ALL " TYPES_SQL   \
	" UNION ALL " FUNCTIONS_SQL " UNION ALL " OPERATORS_SQL " UNION ALL " RELATIONS_SQL            \
	" UNION ALL " CONSTRAINTS_SQL " UNION ALL " INDEXES_SQL " UNION ALL " PARENTS_SQL              \
	" UNION ALL " POLICIES_SQL " UNION ALL " ROW_SECURITY_SQL " UNION ALL " OWNERS_SQL             \
	") s (stage, oid, object, sql), LATERAL (SELECT object, sql) o"

/* clang-format on */

#endif
