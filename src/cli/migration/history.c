/* Finds where a new migration goes among those in a directory. */
#include "cli/client.h"

#include <dirent.h>

#include "common/string.h"

#include "cli/common/messages.h"
#include "cli/migration/history.h"

#define TIMESTAMP "YYYYMMDDHHMMSS"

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
refuse_after(const char *after)
{
	if (after != NULL)
		fail_usage(
			"--after is for the formats django and alembic; the others go by the files' names");
}

/*
 * Takes the digits at the start of the text for the last version.  A project that counts from 1
 * must get the next number: after a timestamp, its own next migration would be out of order.
 */
void
history_follow(History *history, const char *digits)
{
	size_t width = strspn(digits, "0123456789");

	history->number = Min(strtoll(digits, NULL, 10), PG_INT64_MAX / 2);
	history->width = width == strlen(TIMESTAMP) ? 0 : (int) width;
}

void
read_timestamped_history(History *history, const char *after)
{
	refuse_after(after);
	history_latest(history, "");
}

void
read_numbered_history(History *history, const char *after)
{
	Words latest = history_latest(history, "");

	refuse_after(after);
	if (latest.count > 0)
		history_follow(history, latest.items[0]);
}

/* Returns the next number, or else the time in UTC, or more if an earlier migration has that. */
char *
next_version(History *history)
{
	char digits[sizeof(TIMESTAMP)];
	struct tm parts;

	if (history->width > 0)
		return psprintf("%0*lld", history->width, (long long) ++history->number);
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
