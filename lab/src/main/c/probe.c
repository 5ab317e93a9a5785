/* A library for the loader's tests: two versions of one function, errno, and bad manners with signals. */
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

int answer_old(void) { return 1; }
int answer_new(void) { return 2; }
__asm__(".symver answer_old, answer@PROBE_1.0");
__asm__(".symver answer_new, answer@@PROBE_2.0");

int fail_with(int error)
{
    errno = error;
    return -1;
}

void *null_with(int error)
{
    errno = error;
    return NULL;
}

uint64_t sum(uint8_t a, uint16_t b, uint32_t c, uint64_t d) { return d + c + b + a; }

static void die(int signal) { _exit(100 + signal); }

void take_signals(void)
{
    signal(SIGSEGV, die);
    signal(SIGTERM, die);
}

__attribute__((constructor)) static void take_signals_on_load(void) { take_signals(); }
