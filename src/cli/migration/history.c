/* Finds where a new migration goes among those in a directory. */
#include "cli/client.h"

#include <dirent.h>

#include "common/string.h"

#include "cli/common/messages.h"
#include "cli/migration/history.h"

/* Returns the names with this ending in the directory, which need not exist. */
Words
history_files(const History *history, const char *ending)
{
	DIR *directory = history->directory ? opendir(history->directory) : NULL;
	Words names = {0};

	if (directory == NULL && history->directory != NULL && errno != ENOENT)
		fail("Give --output the directory that holds the migrations.", "could not read \"%s\": %m",
			 history->directory);
	if (directory == NULL)
		return names;
	for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
		if (entry->d_name[0] != '.' && pg_str_endswith(entry->d_name, ending))
			words_add(&names, entry->d_name);
	closedir(directory);
	return names;
}

/* Sets history->number to the highest that starts a name, and returns the names that have it. */
Words
history_latest(History *history, const char *ending)
{
	Words names = history_files(history, ending);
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
	history_latest(history, "");
}

/*
 * Returns the next version: the time in UTC, or more if an earlier migration has that or a
 * later one.
 */
char *
next_timestamp(History *history)
{
	char digits[sizeof("YYYYMMDDHHMMSS")];
	struct tm parts;

	strftime(digits, sizeof(digits), "%Y%m%d%H%M%S", gmtime_r(&history->now, &parts));
	history->now++;
	history->number = Max(history->number + 1, strtoll(digits, NULL, 10));
	return psprintf(INT64_FORMAT, history->number);
}

void
history_add_file(History *history, const char *name, const char *text)
{
	words_add(&history->names, name);
	words_add(&history->texts, text);
}
