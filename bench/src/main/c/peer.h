/*
 * The protocol between the harness and one end of a measured pair.
 *
 *   PROGRAM client|server LIBRARY pingpong|stream|read|write|queue SIZE
 *
 * The server prints one line for the client to read, and the client then does the same. After that, each line
 * of input is a number of operations to run. The answer is the nanoseconds that they took, the bytes of garbage,
 * and the milliseconds that the compiler has worked so far; in C the last two are 0. Every line of output starts
 * with "> ". An end blocks on its input between rounds.
 */
#ifndef PEER_H
#define PEER_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum mode { PINGPONG, STREAM, READ, WRITE, QUEUE };

/* How many reads or writes are in flight. */
enum { WINDOW = 8 };

static bool client;
static const char *library;
static enum mode mode;
static size_t size;
static char *outgoing, *incoming;

/* The nanoseconds of this round that do not count. */
static int64_t untimed;

static void read_arguments(int count, char **arguments)
{
    static const char *const modes[] = {"pingpong", "stream", "read", "write", "queue"};
    if (count != 5)
        exit(2);
    while (strcmp(arguments[3], modes[mode]))
        if (mode++ == QUEUE)
            exit(2);
    client = !strcmp(arguments[1], "client");
    library = arguments[2];
    size = strtoul(arguments[4], NULL, 10);
    outgoing = memset(aligned_alloc(4096, size + 4096), 1, size);
    incoming = memset(aligned_alloc(4096, size + 4096), 1, size);
    setlinebuf(stdout);
}

static void print_bytes(const void *bytes, size_t length)
{
    printf("> ");
    for (size_t i = 0; i < length; i++)
        printf("%02x", ((const unsigned char *) bytes)[i]);
    puts("");
}

/* Returns what the other end printed, in a buffer that the next call reuses. */
static void *read_bytes(void)
{
    static _Alignas(8) unsigned char bytes[8192];
    char line[2 * sizeof bytes];
    if (!fgets(line, sizeof line, stdin))
        exit(1);
    for (size_t i = 0; line[2 * i] && line[2 * i + 1]; i++)
        sscanf(line + 2 * i, "%2hhx", bytes + i);
    return bytes;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void serve_rounds(void (*run)(long operations))
{
    for (long operations; scanf("%ld", &operations) == 1;) {
        untimed = 0;
        int64_t start = now();
        run(operations);
        printf("> %" PRId64 " 0 0\n", now() - start - untimed);
    }
}

#endif
