/* Reading and writing whole files.  A write that fails leaves things as they were. */
#include "cli/client.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/files.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/spans.h"

/* No more fits a jsonb value. */
#define MAX_INPUT_MB 256

#define NEW_FILE_MODE 0666
#define NEW_DIRECTORY_MODE 0777

/* Returns the text of a file, or of standard input if the path is NULL. */
char *
read_text(const char *path)
{
	const char *name = path ? psprintf("\"%s\"", path) : "standard input";
	FILE *file = path ? fopen(path, "r") : stdin;
	StringInfoData text;
	char chunk[BUFSIZ];

	if (file == NULL)
		fail(NULL, "could not read %s: %m", name);
	initStringInfo(&text);
	for (size_t length; (length = fread(chunk, 1, sizeof(chunk), file)) > 0;)
	{
		if (memchr(chunk, '\0', length) != NULL)
			fail("If it is UTF-16 or compressed, save it as plain UTF-8.", "%s is not UTF-8 text",
				 name);
		appendBinaryStringInfo(&text, chunk, (int) length);
		if (text.len > MAX_INPUT_MB * 1024 * 1024)
			fail(NULL, "%s is larger than %d MB", name, MAX_INPUT_MB);
	}
	if (ferror(file))
		fail(NULL, "could not read %s: %m", name);
	if (path != NULL)
		fclose(file);
	if (span_starts(buffer_span(&text), BYTE_ORDER_MARK))
		return text.data + strlen(BYTE_ORDER_MARK);
	return text.data;
}

void
print_result(const char *text)
{
	if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
		fail(NULL, "could not write to standard output: %m");
}

/* Writes the text to what open() returned, and closes it.  On failure, errno has the cause. */
static bool
fill(int descriptor, const char *text)
{
	FILE *file = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;

	if (file == NULL)
		return false;

	bool written = fputs(text, file) != EOF;

	return fclose(file) == 0 && written;
}

/* Removes a file, and keeps the errno that says why. */
static void
discard(const char *path)
{
	int cause = errno;

	unlink(path);
	errno = cause;
}

static mode_t
new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return NEW_FILE_MODE & ~mask;
}

/*
 * Writes a draft beside the file, and renames it into place.  A failure to set the mode is
 * ignored: not every file system keeps modes, and the draft is private until it has one.
 */
static void
replace_file(const char *path, mode_t mode, const char *text)
{
	const char *resolved = realpath(path, NULL);
	const char *target = resolved ? resolved : path;
	char *draft = psprintf("%s.XXXXXX", target);

	interrupts_hold(NULL);

	int descriptor = resolved && access(target, W_OK) != 0 ? -1 : mkstemp(draft);

	if (descriptor >= 0)
		fchmod(descriptor, mode);
	if (!fill(descriptor, text) || rename(draft, target) != 0)
	{
		if (descriptor >= 0)
			discard(draft);
		fail(NULL, "could not write \"%s\": %m", path);
	}
	interrupts_release();
}

/* To a file, which it replaces in one step, or to standard output if the path is NULL or "-". */
void
write_result(const char *path, const char *text)
{
	struct stat existing;

	if (path == NULL || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		print_result(text);
	else if (stat(path, &existing) != 0)
		replace_file(path, new_file_mode(), text);
	else if (S_ISREG(existing.st_mode))
		replace_file(path, existing.st_mode & NEW_FILE_MODE, text);
	else if (!fill(open(path, O_WRONLY), text))
		fail(NULL, "could not write \"%s\": %m", path);
}

/* Returns the path of the directory that holds a file. */
static char *
parent_of(const char *path)
{
	char *parent = pg_strdup(path);

	get_parent_directory(parent);
	return parent;
}

/* Creates all of the files or none, and prints their paths.  A name can have one subdirectory. */
void
create_files(const char *directory, const Words *names, const Words *texts)
{
	Words paths = {0};

	if (pg_mkdir_p(pg_strdup(directory), NEW_DIRECTORY_MODE) != 0)
		fail(NULL, "could not create the directory \"%s\": %m", directory);
	interrupts_hold(NULL);
	for (int i = 0; i < names->count; i++)
	{
		char *path = psprintf("%s/%s", directory, names->items[i]);

		canonicalize_path(path);
		if (strchr(names->items[i], '/') != NULL)
			mkdir(parent_of(path), NEW_DIRECTORY_MODE);

		int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL, NEW_FILE_MODE);

		if (descriptor >= 0)
			words_add(&paths, path);
		if (fill(descriptor, texts->items[i]))
			continue;

		const char *message = psprintf("could not write \"%s\": %m", path);

		for (int made = 0; made < paths.count; made++)
		{
			unlink(paths.items[made]);
			if (strchr(names->items[made], '/') != NULL)
				rmdir(parent_of(paths.items[made]));
		}
		fail(NULL, "%s", message);
	}
	interrupts_release();
	for (int i = 0; i < paths.count; i++)
		print_result(psprintf("%s\n", paths.items[i]));
}
