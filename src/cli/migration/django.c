/*
 * Writes a migration for Django, which waits for those of the apps that own its tables.
 *
 * Only the database knows how far each app had come when the advice was given, and
 * only Django knows which app owns a table.  So the file lists the first, and asks
 * for the second when it is loaded.  Django's own "__latest__" would not do: once
 * the other app gains a migration, ours would count as applied before its dependency.
 * Nor would depending on every app, since undoing any of them would undo ours.
 */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/migration/format.h"

#define DJANGO_DIRECTORY "/migrations"

/*
 * Django's record of applied migrations, preferably beside the table $1.  It belongs to the
 * application's role, so it must have nothing that would run that role's code when we read it.
 */
#define RECORD_SQL                                                                                 \
	"SELECT c.oid::regclass AS name FROM pg_class c, pg_class advised"                             \
	" WHERE c.relname = 'django_migrations' AND advised.oid = $1::regclass"                        \
	"   AND c.relkind = 'r' AND c.relpersistence <> 't' AND NOT c.relrowsecurity"                  \
	"   AND c.relchecks = 0 AND has_table_privilege(c.oid, 'SELECT')"                              \
	"   AND has_schema_privilege(c.relnamespace, 'USAGE')"                                         \
	"   AND NOT EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid)"                      \
	"   AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid"                               \
	"     AND (indexprs IS NOT NULL OR indpred IS NOT NULL))"                                      \
	" ORDER BY c.relnamespace <> advised.relnamespace, c.oid LIMIT 1"

/* By name and not by time, since a squashed migration is recorded after later ones. */
#define APPLIED_SQL                                                                                \
	"SELECT DISTINCT ON (app) app, name FROM ONLY %s ORDER BY app, name COLLATE \"C\" DESC"

#define TABLE_SQL "SELECT relname FROM pg_class WHERE oid = $1::regclass"

/* Takes the items of TABLES and of APPLIED. */
#define PYTHON                                                                                     \
	"from importlib import import_module\n\n"                                                      \
	"from django.apps import apps\n"                                                               \
	"from django.db import migrations\n"                                                           \
	"from django.db.migrations.loader import MigrationLoader\n\n"                                  \
	"TABLES = [\n%s]\n\n"                                                                          \
	"# The last migration of each app in the database that was advised.\n"                         \
	"APPLIED = {\n%s}\n\n\n"                                                                       \
	"def other_apps(own):\n"                                                                       \
	"    \"\"\"The migrations that create TABLES. A table with no model may be any app's.\"\"\"\n" \
	"    owner = {\n"                                                                              \
	"        model._meta.db_table: model._meta.app_label\n"                                        \
	"        for model in apps.get_models(include_auto_created=True)\n"                            \
	"        if model._meta.managed and not model._meta.proxy\n"                                   \
	"    }\n"                                                                                      \
	"    needed = {owner.get(table) for table in TABLES}\n"                                        \
	"    for app, name in APPLIED.items():\n"                                                      \
	"        if app != own and app in apps.app_configs and needed & {app, None}:\n"                \
	"            try:\n"                                                                           \
	"                import_module(f\"{MigrationLoader.migrations_module(app)[0]}.{name}\")\n"     \
	"            except ImportError:  # It has since been squashed and deleted.\n"                 \
	"                name = \"__first__\"\n"                                                       \
	"            yield app, name\n"

/* Sets history->needs, unless the database knows of no other app. */
static void
read_django_apps(History *history, Server *server, const PlannedIndex *rollouts, int count)
{
	Row record = {query(server, RECORD_SQL, rollouts[0].table)};
	StringInfoData tables;
	StringInfoData applied;

	if (PQntuples(record.result) == 0)
	{
		warn_that(
			"If a table belongs to another app, add that app's last migration to its "
			"dependencies.",
			"found no plain table django_migrations that this role may read, so the migration "
			"depends on no other app");
		return;
	}
	initStringInfo(&applied);
	foreach_row (
		last,
		required(server, execute(server, psprintf(APPLIED_SQL, text_of(record, "name")), 0, NULL)))
		if (history->app == NULL || strcmp(history->app, text_of(last, "app")) != 0)
			appendStringInfo(&applied, "    %s: %s,\n", as_python_string(text_of(last, "app")),
							 as_python_string(text_of(last, "name")));
	initStringInfo(&tables);
	for (int i = 0; i < count; i++)
	{
		const char *item = psprintf(
			"    %s,\n", as_python_string(query_text(server, TABLE_SQL, rollouts[i].table)));

		if (strstr(tables.data, item) == NULL)
			appendStringInfoString(&tables, item);
	}
	if (applied.len > 0)
		history->needs = psprintf(PYTHON, tables.data, applied.data);
}

/* An app's label is, by default, the name of the directory around its "migrations". */
static const char *
django_app(const char *directory)
{
	char *path = make_absolute_path(directory);

	if (path == NULL || !pg_str_endswith(path, DJANGO_DIRECTORY))
		return NULL;
	get_parent_directory(path);
	return last_dir_separator(path) + 1;
}

/* The last migration has the highest number.  Where two have it, only the user can choose. */
static void
read_django_history(History *history, const char *after)
{
	const char *dot = after ? strchr(after, '.') : NULL;

	if (after != NULL && (dot == NULL || dot == after || dot[1] == '\0'))
		fail_usage("--after needs an app and a migration, such as shop.0007_orders, not \"%s\"",
				   after);

	Words latest = history_latest(history, ".py");

	if (after != NULL)
	{
		history->app = pnstrdup(after, dot - after);
		history->last = dot + 1;
		history->number = Max(history->number, strtol(history->last, NULL, 10));
		return;
	}
	if (latest.count > 1)
		fail("Name the one to follow with --after APP.NAME.",
			 "\"%s\" has several latest migrations, such as %s and %s", history->directory,
			 latest.items[0], latest.items[1]);
	if (latest.count == 1)
		history->last = pnstrdup(latest.items[0], strlen(latest.items[0]) - strlen(".py"));
	else
		warn_that("Name the one that it must follow with --after APP.NAME.",
				  "the migration depends on no other");
	history->app = history->directory ? django_app(history->directory) : NULL;
}

/* Given lists, RunSQL neither splits a statement nor reads its percent signs. */
static void
add_django(History *history, const Migration *migration)
{
	static const char margin[] = "                ";
	const char *app =
		history->app ? as_python_string(history->app) : "__package__.split(\".\")[-2]";
	const char *name = psprintf("%04lld_" STEM, (long long) ++history->number);

	history_add_file(
		history, psprintf("%s.py", name),
		psprintf("%s%s\n\n"
				 "class Migration(migrations.Migration):\n"
				 "    atomic = False\n\n"
				 "    dependencies = [%s]%s\n\n"
				 "    operations = [\n"
				 "        migrations.RunSQL(\n"
				 "            sql=[\n%s            ],\n"
				 "            reverse_sql=[\n%s            ],\n"
				 "        ),\n"
				 "    ]\n",
				 heading(migration, "#"),
				 history->needs ? history->needs : "from django.db import migrations\n",
				 history->last ? psprintf("(%s, %s)", app, as_python_string(history->last)) : "",
				 history->needs ? psprintf(" + list(other_apps(%s))", app) : "",
				 each_line(&migration->up, margin, as_python_string, ","),
				 each_line(&migration->down, margin, as_python_string, ",")));
	history->last = name;
	history->needs = NULL; /* a later batch follows this one */
}

const MigrationFormat django_format = {.name = "django",
									   .suffix = ".py",
									   .comment = "#",
									   .read_history = read_django_history,
									   .add = add_django,
									   .read_database = read_django_apps};
