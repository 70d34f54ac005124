/* Writes a migration for Alembic, as a revision that follows the directory's head. */
#include "cli/client.h"

#include <regex.h>

#include "common/hashfn.h"

#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/migration/format.h"

/* Twelve hexadecimal digits, like Alembic's own. */
#define REVISION_BITS 48

/* As Alembic's templates write them, with or without a type; a merge has a tuple of parents. */
#define REVISION_PATTERN "(^|\n)revision *(:[^=\n]*)?= *['\"]([^'\"\n]+)"
#define PARENTS_PATTERN "(^|\n)down_revision *(:[^=\n]*)?= *(\\([^)]*|[^\n]*)"
#define VALUE_GROUP 3

/* Returns the value that the Python source assigns by the pattern, or an empty string. */
static char *
assigned(const char *source, const char *pattern)
{
	regex_t compiled;
	regmatch_t groups[VALUE_GROUP + 1];
	const regmatch_t *value = &groups[VALUE_GROUP];

	if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
		fail(NULL, "could not compile the pattern %s", pattern);

	bool found = regexec(&compiled, source, lengthof(groups), groups, 0) == 0;

	regfree(&compiled);
	return found ? pnstrdup(source + value->rm_so, value->rm_eo - value->rm_so) : pg_strdup("");
}

/* The head is the revision that no other names as its parent. */
static void
read_alembic_history(History *history, const char *after)
{
	Words names = after ? (Words){0} : history_files(history, ".py");
	Words revisions = {0};
	StringInfoData parents;

	history->last = after;
	initStringInfo(&parents);
	for (int i = 0; i < names.count; i++)
	{
		const char *source = read_text(psprintf("%s/%s", history->directory, names.items[i]));

		words_add(&revisions, assigned(source, REVISION_PATTERN));
		appendStringInfoString(&parents, assigned(source, PARENTS_PATTERN));
	}
	for (int i = 0; i < revisions.count; i++)
	{
		const char *revision = revisions.items[i];

		if (revision[0] == '\0' || strstr(parents.data, psprintf("'%s'", revision)) != NULL ||
			strstr(parents.data, psprintf("\"%s\"", revision)) != NULL)
			continue;
		if (history->last != NULL)
			fail("Name the one to follow with --after REVISION.",
				 "\"%s\" has several heads, such as %s and %s", history->directory, history->last,
				 revision);
		history->last = revision;
	}
	if (history->last == NULL)
		warn_that("Name the one that it must follow with --after REVISION.",
				  "the migration follows no other revision");
}

/* create_index() has if_not_exists only from Alembic 1.12. */
#define IS_MISSING                                                                                 \
	"def is_missing(index):\n"                                                                     \
	"    \"\"\"An earlier run may have built it, and failed later.\"\"\"\n"                        \
	"    query = sa.text(\"SELECT pg_catalog.to_regclass(:index) IS NULL\")\n"                     \
	"    return op.get_context().as_sql or op.get_bind().scalar(query, {\"index\": index})\n"

/* SQLAlchemy takes :name for a parameter, even between quotes. */
static char *
as_sqlalchemy_text(const char *sql)
{
	return as_python_string(backslashed(sql, ":"));
}

static char *
as_text_clause(const char *sql)
{
	return psprintf("sa.text(%s)", as_sqlalchemy_text(sql));
}

/*
 * Returns the keys, and sets the keyword arguments.  Alembic compares only keys that are
 * columns.
 */
static char *
alembic_arguments(const IndexForm *index, const char **keywords)
{
	Words keys = {0};
	Words options = {0};

	for (const KeyForm *key = index->keys; key < index->keys + index->nkeys; key++)
	{
		words_add(&keys, key->column ? as_python_string(key->column) : as_text_clause(key->sql));
		if (key->column != NULL && !is_bare_column(key))
			words_add(&options,
					  psprintf("\"%s\": \"%s%s%s\"", key->column, optional("", key->opclass, as_is),
							   key->opclass && key->descending ? " " : "",
							   key->descending ? "DESC" : ""));
	}
	*keywords = psprintf(
		"%s%s%s%s", optional(", postgresql_using=", index->method, as_python_string),
		options.count > 0 ? psprintf(", postgresql_ops={%s}", listed(&options, as_is)) : "",
		index->included.count > 0
			? psprintf(", postgresql_include=[%s]", listed(&index->included, as_python_string))
			: "",
		optional(", postgresql_where=", index->predicate, as_text_clause));
	return listed(&keys, as_is);
}

static char *
alembic_step(const char *sql)
{
	IndexForm index;
	const char *keywords;

	if (!index_form_read(sql, &index))
		return psprintf("op.execute(%s)", as_sqlalchemy_text(sql));

	const char *keys = alembic_arguments(&index, &keywords);

	return psprintf("if is_missing('%s\"%s\"'):\n"
					"            op.create_index(\"%s\", \"%s\", [%s]%s%s, "
					"postgresql_concurrently=True)",
					index.schema ? psprintf("\"%s\".", index.schema) : "", index.name, index.name,
					index.table, keys, optional(", schema=", index.schema, as_python_string),
					keywords);
}

static char *
alembic_model_line(const IndexForm *index)
{
	const char *keywords;
	const char *keys = alembic_arguments(index, &keywords);

	return psprintf("sa.Index(\"%s\", %s%s)", index->name, keys, keywords);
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
					each_line(statements, "        ", alembic_step, ""));
}

static void
add_alembic(History *history, const Migration *migration)
{
	const char *revision = revision_of(history, migration);

	history_add_file(history, psprintf("%s_" STEM ".py", revision),
					 psprintf("\"\"\"" TITLE
							  "\"\"\"\n\n%s\nimport sqlalchemy as sa\nfrom alembic import op\n\n"
							  "revision = \"%s\"\n"
							  "down_revision = %s\n"
							  "branch_labels = None\n"
							  "depends_on = None\n\n\n" IS_MISSING "\n\n"
							  "def upgrade():\n%s\n\n"
							  "def downgrade():\n%s",
							  each_line(&migration->notes, "# ", as_is, ""), revision,
							  history->last ? as_python_string(history->last) : "None",
							  alembic_body(&migration->up), alembic_body(&migration->down)));
	history->last = revision;
}

const MigrationFormat alembic_format = {.name = "alembic",
										.suffix = ".py",
										.comment = "#",
										.read_history = read_alembic_history,
										.add = add_alembic,
										.model_line = alembic_model_line};
