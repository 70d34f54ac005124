/* Finds where a new migration goes among those in a directory. */
#include "cli/client.h"

#include <dirent.h>
#include <regex.h>

#include "common/string.h"

#include "cli/files.h"
#include "cli/messages.h"
#include "cli/migration.h"

#define DJANGO_FOLDER "/migrations"

/* As Alembic's templates write them, with or without a type; a merge has a tuple of parents. */
#define REVISION_PATTERN "(^|\n)revision *(:[^=\n]*)?= *['\"]([^'\"\n]+)"
#define PARENTS_PATTERN "(^|\n)down_revision *(:[^=\n]*)?= *(\\([^)]*|[^\n]*)"
#define VALUE_GROUP 3

/* The names in the directory, if it exists, that end so. */
static Words
files_in(const History *history, const char *ending)
{
	DIR *folder = history->folder ? opendir(history->folder) : NULL;
	Words names = {0};

	if (folder == NULL && history->folder != NULL && errno != ENOENT)
		fail("Give --output the folder that holds the migrations.", "could not read \"%s\": %m",
			 history->folder);
	if (folder == NULL)
		return names;
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
		if (entry->d_name[0] != '.' && pg_str_endswith(entry->d_name, ending))
			words_add(&names, entry->d_name);
	closedir(folder);
	return names;
}

/* Sets the highest number that starts a name, and returns the names that have it. */
static Words
highest_numbered(History *history, const char *ending)
{
	Words names = files_in(history, ending);
	Words highest = {0};

	for (int i = 0; i < names.count; i++)
	{
		int64 number = strtoll(names.items[i], NULL, 10);

		if (number > history->number && number < PG_INT64_MAX)
		{
			history->number = number;
			highest.count = 0;
		}
		if (number == history->number && number > 0)
			words_add(&highest, names.items[i]);
	}
	return highest;
}

void
read_timestamped_history(History *history, const char *after)
{
	if (after != NULL)
		fail_usage("--after is for the formats django and alembic; the others go by the time");
	highest_numbered(history, "");
}

/* An app's label is, by default, the name of the directory around its "migrations". */
static const char *
django_app(const char *folder)
{
	char *path = make_absolute_path(folder);

	if (path == NULL || !pg_str_endswith(path, DJANGO_FOLDER))
		return NULL;
	get_parent_directory(path);
	return last_dir_separator(path) + 1;
}

void
read_django_history(History *history, const char *after)
{
	const char *dot = after ? strchr(after, '.') : NULL;

	if (after != NULL && (dot == NULL || dot == after || dot[1] == '\0'))
		fail_usage("--after needs an app and a migration, such as shop.0007_orders, not \"%s\"",
				   after);

	Words latest = highest_numbered(history, ".py");

	if (after != NULL)
	{
		history->app = pnstrdup(after, dot - after);
		history->last = dot + 1;
		history->number = Max(history->number, strtol(history->last, NULL, 10));
		return;
	}
	if (latest.count > 1)
		fail("Name the one to follow with --after APP.NAME.",
			 "\"%s\" has several latest migrations, such as %s and %s", history->folder,
			 latest.items[0], latest.items[1]);
	if (latest.count == 1)
		history->last = pnstrdup(latest.items[0], strlen(latest.items[0]) - strlen(".py"));
	else
		warn_that("Name the one that it must follow with --after APP.NAME.",
				  "the migration depends on no other");
	history->app = history->folder ? django_app(history->folder) : NULL;
}

/* Empty if the source has no such assignment. */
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
void
read_alembic_history(History *history, const char *after)
{
	Words names = after ? (Words){0} : files_in(history, ".py");
	Words revisions = {0};
	StringInfoData parents;

	history->last = after;
	initStringInfo(&parents);
	for (int i = 0; i < names.count; i++)
	{
		const char *source = read_text(psprintf("%s/%s", history->folder, names.items[i]));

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
				 "\"%s\" has several heads, such as %s and %s", history->folder, history->last,
				 revision);
		history->last = revision;
	}
	if (history->last == NULL)
		warn_that("Name the one that it must follow with --after REVISION.",
				  "the migration follows no other revision");
}
