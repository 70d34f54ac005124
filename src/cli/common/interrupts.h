/* Handles Ctrl-C and the other signals that end a program. */
#ifndef IDXADVISE_CLI_COMMON_INTERRUPTS_H
#define IDXADVISE_CLI_COMMON_INTERRUPTS_H

extern void interrupts_install(void);
extern void interrupts_on_quit(void (*function)(void));
extern void interrupts_hold(const char *hint);
extern void interrupts_release(void);
extern bool interrupted(void);
extern int interrupts_wait_for(pid_t child);

#endif
