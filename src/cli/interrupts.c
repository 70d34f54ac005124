/*
 * Ctrl-C and its kin.
 *
 * They end the client at once, except while it has something to cancel or undo.
 * Such code holds them, and they take effect when the last hold is released.
 */
#include "cli/client.h"

#include <signal.h>
#include <unistd.h>

#include "cli/interrupts.h"
#include "cli/messages.h"

static volatile sig_atomic_t holds = 0;
static volatile sig_atomic_t received = 0;
static volatile sig_atomic_t forward_to = 0;

static void
on_interrupt(int signal, siginfo_t *info, void *context)
{
	static const char message[] = "\n" PROGRAM ": error: interrupted\n";
	int saved_errno = errno;

	received++;
	/* What the terminal sends has no sender, and reaches the child by itself. */
	if (forward_to > 0 && (info->si_pid != 0 || signal == SIGHUP))
		kill(forward_to, signal);
	if (holds == 0)
	{
		ssize_t written pg_attribute_unused() = write(STDERR_FILENO, message, sizeof(message) - 1);

		_exit(EXIT_TROUBLE);
	}
	errno = saved_errno;
}

/* The write then fails, and says why.  Unlike SIG_IGN, a handler does not pass to a child. */
static void
on_failed_write(int signal, siginfo_t *info, void *context)
{
}

static void
handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action;

	/* Under nohup, for one, it is ignored and stays so. */
	if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
		return;
	action = (struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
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
}

void
interrupts_hold(void)
{
	holds++;
}

void
interrupts_release(void)
{
	if (--holds == 0 && received > 0)
		fail(NULL, "interrupted");
}

int
interrupts_received(void)
{
	return received;
}

/* Zero stops the forwarding. */
void
interrupts_forward_to(pid_t child)
{
	forward_to = child;
}
