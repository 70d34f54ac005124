/*
 * A throwaway server, from the installation that the client is part of.
 *
 * A child process, the keeper, runs initdb and the server in a private directory, and waits on a
 * pipe.  However the client ends, even by SIGKILL, the pipe closes, and the keeper stops the server
 * and removes the directory.  It has a session of its own, so Ctrl-C does not reach it.
 *
 * The server has no TCP port, and its socket is in that directory, which only its owner can enter.
 * Under root the owner is "nobody" rather than "postgres", who owns the real clusters.
 */
#include "cli/client.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/logging.h"

#include "cli/common/connect.h"
#include "cli/common/files.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"
#include "cli/snapshot/private_server.h"

#define ACCOUNT_UNDER_ROOT "nobody"
#define LOG_FILE "log"
#define POLL_MS 20

#define INSTALLATION_HINT                                                                          \
	"Advice from a snapshot needs PostgreSQL's server installed beside " PROGRAM                   \
	", and a short TMPDIR that any user can enter."

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

static const char *directory = NULL;
static volatile sig_atomic_t keeper = 0;
static int lifeline = -1; /* the client's end of the pipe */

/* Starts a program of the installation, with its output in the log. */
static pid_t
launch(const char *bindir, const char *const *arguments)
{
	pid_t child = fork();

	if (child != 0)
		return child;

	char *path = psprintf("%s/%s", bindir, arguments[0]);
	Words all = {0};

	words_add(&all, path);
	while (*++arguments != NULL)
		words_add(&all, *arguments);
	dup2(open(LOG_FILE, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR), STDERR_FILENO);
	execv(path, all.items);
	complain(NULL, "could not run \"%s\": %m", path);
	_exit(EXIT_TROUBLE);
}

/* Returns whether the server ran until the client was done with it. */
static bool
serve(const char *bindir, int pipe_end)
{
	static const char *const initdb[] = {"initdb",      "--pgdata=data",   "--no-sync",
										 "--no-locale", "--encoding=UTF8", "--auth=trust",
										 "--username",  PRIVATE_SUPERUSER, NULL};

	/*
	 * One transaction may lock every table and index.  Nothing outlives us, so nothing is
	 * synced.
	 */
	const char *const postgres[] = {
		"postgres",
		"-Ddata",
		"-F",
		"--port=5432",
		"--listen_addresses=",
		psprintf("--unix_socket_directories=\"%s\"", replaced(directory, "\"", "\"\"")),
		"--max_connections=10",
		"--max_locks_per_transaction=8192",
		"--autovacuum=off",
		"--wal_level=minimal",
		"--max_wal_senders=0",
		"--full_page_writes=off",
		"--jit=off",
		"--dynamic_shared_memory_type=mmap",
		"--log_min_messages=fatal",
		"--pg_idxadvise.store_size=64MB",
		"--pg_idxadvise.enabled=off",
		"--pg_idxadvise.max_age=0",
		NULL};
	struct pollfd client = {.fd = pipe_end, .events = POLLIN};
	int status = -1;

	/* initdb is left to finish: killed, its own server would leave shared memory behind. */
	pid_t child = launch(bindir, initdb);

	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	if (status != 0 || poll(&client, 1, 0) > 0)
		return status == 0;
	child = launch(bindir, postgres);
	while (child > 0 && waitpid(child, NULL, WNOHANG) == 0)
		if (poll(&client, 1, POLL_MS) > 0 || interrupted())
		{
			kill(child, SIGQUIT);
			while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
				continue;
			return true;
		}
	return false;
}

/* The keeper's whole life.  It inherits a hold on interrupts, so a signal only asks it to stop. */
static _Noreturn void
keep(const char *bindir, const struct passwd *account, int pipe_end)
{
	int nothing = open(DEVNULL, O_RDWR);
	bool served = false;

	setsid();
	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	if (account != NULL &&
		(chown(directory, account->pw_uid, account->pw_gid) != 0 || setgroups(0, NULL) != 0 ||
		 setgid(account->pw_gid) != 0 || setuid(account->pw_uid) != 0))
		complain(NULL, "could not become user \"" ACCOUNT_UNDER_ROOT "\": %m");
	else if (chdir(directory) != 0)
		complain(NULL, "could not enter \"%s\": %m", directory);
	else if (!(served = serve(bindir, pipe_end)) && access(LOG_FILE, R_OK) == 0)
		say("%s", read_text(LOG_FILE));

	/* Only the emptied directory itself is left to the client, should we lack the right. */
	pg_logging_init(PROGRAM);
	if (access(directory, W_OK) == 0)
		rmtree(directory, false);
	rmdir(directory);
	_exit(served ? EXIT_SUCCESS : EXIT_TROUBLE);
}

/* Waits until all is removed.  It is safe in a signal handler. */
static void
stop(void)
{
	close(lifeline);
	while (keeper > 0 && waitpid(keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
	keeper = 0;
	rmdir(directory);
}

/* PGHOSTADDR, PGSERVICE, PGOPTIONS and the like are meant for the user's own servers. */
static void
forget_connection_variables(void)
{
	Words names = {0};

	for (char **variable = environ; *variable != NULL; variable++)
		if (strncmp(*variable, "PG", 2) == 0)
			words_add(&names, pnstrdup(*variable, strcspn(*variable, "=")));
	for (int i = 0; i < names.count; i++)
		unsetenv(names.items[i]);
}

/* Returns at once, while the server starts.  The program is the client's argv[0]. */
void
private_server_start(const char *program)
{
	const struct passwd *account = geteuid() == 0 ? getpwnam(ACCOUNT_UNDER_ROOT) : NULL;
	const char *temporary = getenv("TMPDIR");
	char bindir[MAXPGPATH];
	int ends[2];

	Assert(directory == NULL);
	if (geteuid() == 0 && account == NULL)
		fail("Run this as another user than root.",
			 "there is no user \"" ACCOUNT_UNDER_ROOT "\" to run a private server");
	pg_logging_init(PROGRAM);
	if (find_my_exec(program, bindir) != 0)
		fail(INSTALLATION_HINT, "could not find the directory of \"%s\"", program);
	get_parent_directory(bindir);
	forget_connection_variables();
	if (temporary == NULL || temporary[0] == '\0')
		temporary = "/tmp";

	interrupts_hold(NULL);
	directory = mkdtemp(psprintf("%s/" PROGRAM ".XXXXXX", make_absolute_path(temporary)));
	if (directory == NULL)
		fail(NULL, "could not create a directory in \"%s\": %m", temporary);
	if (pipe(ends) != 0 || (keeper = fork()) < 0)
	{
		rmdir(directory);
		fail(NULL, "could not start a private server: %m");
	}
	close(ends[keeper == 0]);
	if (keeper == 0)
		keep(bindir, account, ends[0]);
	lifeline = ends[1];
	atexit(stop);
	interrupts_on_quit(stop);
	interrupts_release();
}

/* Waits for the server to start. */
Server *
private_server_connect(const char *role, const char *database)
{
	Options options = {.dbname = psprintf("host='%s' port=5432 user=%s dbname='%s'",
										  backslashed(directory, "\\'"), role,
										  backslashed(database, "\\'")),
					   .no_password = true};

	while (PQping(options.dbname) != PQPING_OK)
	{
		if (waitpid(keeper, NULL, WNOHANG) != 0)
			fail(INSTALLATION_HINT, "could not start a private server");
		pg_usleep(POLL_MS * 1000L);
	}
	return server_connect(&options);
}
