/* Writes a migration as the files of each tool, which must run it outside a transaction. */
#include "cli/client.h"

#include "common/hashfn.h"
#include "common/string.h"

#include "cli/migration.h"
#include "cli/migration_apps.h"
#include "cli/text.h"

#define TITLE "Adds the indexes that " PROGRAM " advised."
#define STEM "add_advised_indexes"

/* The oldest that this file was run with.  Later releases of Rails keep its behaviour. */
#define RAILS_VERSION "6.1"

/* Twelve hexadecimal digits, like Alembic's own. */
#define REVISION_BITS 48

typedef char *(*Quote)(const char *text);

static char *
as_is(const char *text)
{
	return pg_strdup(text);
}

/* SQLAlchemy takes :name for a parameter, even between quotes. */
static char *
as_sqlalchemy_text(const char *sql)
{
	return as_python_string(backslashed(sql, ":"));
}

static char *
each_line(const Words *items, const char *before, Quote quote, const char *after)
{
	StringInfoData lines;

	initStringInfo(&lines);
	for (int i = 0; i < items->count; i++)
		appendStringInfo(&lines, "%s%s%s\n", before, quote(items->items[i]), after);
	return lines.data;
}

/* The title comes first: Ruby and Python look for an encoding in a file's first two lines. */
static char *
heading(const Migration *migration, const char *comment)
{
	return psprintf("%s " TITLE "\n%s\n%s\n", comment, comment,
					each_line(&migration->notes, psprintf("%s ", comment), as_is, ""));
}

static void
add_file(History *history, const char *name, const char *text)
{
	words_add(&history->names, name);
	words_add(&history->texts, text);
}

/* The time in UTC, unless an earlier migration has that version or a later one. */
static char *
next_timestamp(History *history)
{
	char digits[sizeof("YYYYMMDDHHMMSS")];
	struct tm parts;

	strftime(digits, sizeof(digits), "%Y%m%d%H%M%S", gmtime_r(&history->now, &parts));
	history->now++;
	history->number = Max(history->number + 1, strtoll(digits, NULL, 10));
	return psprintf(INT64_FORMAT, history->number);
}

/*
 * Unless told, psql takes a file to be in the database's encoding.  A pooler keeps this setting
 * for each of its clients, so it reaches no other.
 */
static char *
sql_script(const Words *statements)
{
	const char *lines = each_line(statements, "", as_is, ";");

	if (statements->count == 0)
		return pg_strdup("-- There is nothing to do.\n");
	if (!pg_is_ascii(lines))
		lines = psprintf("SET client_encoding = 'UTF8';\n%sRESET client_encoding;\n", lines);
	return psprintf("-- Run each statement by itself, outside a transaction.\n%s", lines);
}

/* What is printed can be piped into psql, so there the way down is a comment. */
static void
add_sql(History *history, const Migration *migration)
{
	const char *version = next_timestamp(history);

	add_file(history, psprintf("%s_" STEM ".up.sql", version),
			 psprintf("%s%s", heading(migration, "--"), sql_script(&migration->up)));
	add_file(history, psprintf("%s_" STEM ".down.sql", version),
			 history->folder ? sql_script(&migration->down)
							 : each_line(&migration->down, "-- ", as_is, ";"));
}

/* Rails wants each class name once, and the file named after it. */
static void
add_rails(History *history, const Migration *migration)
{
	const char *version = next_timestamp(history);

	add_file(history, psprintf("%s_" STEM "_%s.rb", version, version),
			 psprintf("%sclass AddAdvisedIndexes%s < ActiveRecord::Migration[" RAILS_VERSION "]\n"
					  "  disable_ddl_transaction!\n\n"
					  "  def up\n%s  end\n\n"
					  "  def down\n%s  end\n"
					  "end\n",
					  heading(migration, "#"), version,
					  each_line(&migration->up, "    execute ", as_ruby_string, ""),
					  each_line(&migration->down, "    execute ", as_ruby_string, "")));
}

/* Given lists, RunSQL neither splits a statement nor reads its percent signs. */
static void
add_django(History *history, const Migration *migration)
{
	static const char margin[] = "                ";
	const char *app =
		history->app ? as_python_string(history->app) : "__package__.split(\".\")[-2]";
	const char *name = psprintf("%04lld_" STEM, (long long) ++history->number);

	add_file(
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

/* The same steps after the same parent get the same name, so they are not written twice. */
static char *
revision_of(const History *history, const Migration *migration)
{
	const char *identity = each_line(&migration->up, history->last ? history->last : "", as_is, "");
	uint64 hash = hash_bytes_extended((const unsigned char *) identity, (int) strlen(identity), 0);

	return psprintf("%012llx",
					(unsigned long long) (hash & ((UINT64CONST(1) << REVISION_BITS) - 1)));
}

static char *
alembic_body(const Words *statements)
{
	if (statements->count == 0)
		return pg_strdup("    pass\n");
	return psprintf("    with op.get_context().autocommit_block():\n%s",
					each_line(statements, "        op.execute(", as_sqlalchemy_text, ")"));
}

static void
add_alembic(History *history, const Migration *migration)
{
	const char *revision = revision_of(history, migration);

	add_file(history, psprintf("%s_" STEM ".py", revision),
			 psprintf("\"\"\"" TITLE "\"\"\"\n\n%s\nfrom alembic import op\n\n"
					  "revision = \"%s\"\n"
					  "down_revision = %s\n"
					  "branch_labels = None\n"
					  "depends_on = None\n\n\n"
					  "def upgrade():\n%s\n\n"
					  "def downgrade():\n%s",
					  each_line(&migration->notes, "# ", as_is, ""), revision,
					  history->last ? as_python_string(history->last) : "None",
					  alembic_body(&migration->up), alembic_body(&migration->down)));
	history->last = revision;
}

const Tool *
tool_for(Format format)
{
	static const Tool tools[] = {
		[FORMAT_SQL] = {"--", read_timestamped_history, add_sql},
		[FORMAT_RAILS] = {"#", read_timestamped_history, add_rails},
		[FORMAT_DJANGO] = {"#", read_django_history, add_django, read_django_apps},
		[FORMAT_ALEMBIC] = {"#", read_alembic_history, add_alembic},
	};

	return &tools[format];
}
