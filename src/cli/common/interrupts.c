/*
 * Handles Ctrl-C and the other signals that end a program.
 *
 * They end the client at once, except while it has something to cancel or undo.
 * Such code holds them, and they take effect when the last hold is released.  If
 * that takes long, as when the server does not answer, another one gives up.
 */
#include "cli/client.h"

#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/common/interrupts.h"
#include "cli/common/messages.h"

/*
 * How long cancelling or undoing is safe from further interrupts.  One request often comes twice:
 * timeout(1) and npm pass on what the whole process group gets as well.
 */
#define PATIENCE_MS 1000

static volatile sig_atomic_t holds = 0;
static volatile sig_atomic_t received = 0; /* the first signal */
static volatile sig_atomic_t forward_to = 0;
static volatile int64 patient_until = 0;
static const char *volatile left_undone = NULL;
static void (*volatile before_quitting)(void) = NULL;

static int64
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Prints the error and exits, using only calls that are safe in a signal handler. */
static _Noreturn void
quit(const char *hint)
{
	const char *parts[] = {"\n" PROGRAM ": error: interrupted\n", PROGRAM ": hint: ", hint, "\n"};
	size_t count = hint ? lengthof(parts) : 1;

	for (size_t i = 0; i < count && write(STDERR_FILENO, parts[i], strlen(parts[i])) >= 0;)
		i++;
	if (before_quitting != NULL)
		before_quitting();
	_exit(EXIT_TROUBLE);
}

/* Quits, unless interrupts are held: then it notes the signal, and passes it on to a child. */
static void
on_interrupt(int signal, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (holds == 0)
		quit(NULL);
	if (received == 0)
	{
		received = signal;
		patient_until = now_ms() + PATIENCE_MS;
	}
	if (forward_to == 0 && now_ms() > patient_until)
		quit(left_undone);
	/* What the terminal sends has no sender, and reaches the child by itself. */
	if (forward_to > 0 && (info->si_pid != 0 || signal == SIGHUP))
		kill(forward_to, signal);
	errno = saved_errno;
}

/* The write then fails, and says why.  Unlike SIG_IGN, a handler does not pass to a child. */
static void
on_failed_write(int signal, siginfo_t *info, void *context)
{
}

/* Installs a handler, without SA_RESTART so that a prompt stops reading. */
static void
handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action;

	/* Under nohup, for one, it is ignored and stays so. */
	if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
		return;
	action = (struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
	sigfillset(&action.sa_mask);
	sigaction(signal, &action, NULL);
}

void
interrupts_install(void)
{
	handle(SIGINT, on_interrupt);
	handle(SIGTERM, on_interrupt);
	handle(SIGHUP, on_interrupt);
	handle(SIGQUIT, on_interrupt);
	handle(SIGPIPE, on_failed_write);
	handle(SIGXFSZ, on_failed_write);

	/* Were it ignored, as some parents leave it, a child's exit code would be lost. */
	signal(SIGCHLD, SIG_DFL);
}

/* Sets what an interrupt does in place of atexit().  It must be safe in a signal handler. */
void
interrupts_on_quit(void (*function)(void))
{
	before_quitting = function;
}

/* The hint, which may be NULL, says what giving up leaves undone.  The outermost hold's counts. */
void
interrupts_hold(const char *hint)
{
	if (holds == 0)
		left_undone = hint;
	holds++;
}

/* Ends a hold.  If it was the last and an interrupt came meanwhile, the client exits. */
void
interrupts_release(void)
{
	Assert(holds > 0);
	holds--;
	if (holds == 0 && received != 0)
		fail(NULL, "interrupted");
}

bool
interrupted(void)
{
	return received != 0;
}

/* Passes interrupts on, even an earlier one, until the child ends.  Returns waitpid()'s status. */
int
interrupts_wait_for(pid_t child)
{
	int status = -1;

	forward_to = child;
	if (received != 0)
		kill(child, received);
	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	patient_until = now_ms() + PATIENCE_MS;
	forward_to = 0;
	return status;
}
