/* Ctrl-C and its kin. */
#ifndef IDXADVISE_CLI_INTERRUPTS_H
#define IDXADVISE_CLI_INTERRUPTS_H

extern void interrupts_install(void);
extern void interrupts_hold(const char *hint);
extern void interrupts_release(void);
extern bool interrupted(void);
extern int interrupts_wait_for(pid_t child);

#endif
