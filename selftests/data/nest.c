// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: nest ROUNDS
 *
 * Spends its time at the bottom of known stacks, for tests that build it without
 * frame pointers: through the C library, a frame of variable size, a signal
 * handler and a thread.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define APART __attribute__((__noipa__))
/* A macro puts all of a loop on one line. */
#define LOOP(step) for (long i = 0; i < rounds; (step), i++)

static volatile long sink;
static long rounds;

static inline __attribute__((__always_inline__)) void churn(void)
{
	LOOP(sink += i); /* the hot line */
}

static APART void leaf(void)
{
	churn(); /* the inlined call */
}

static APART int compare(const void *a, const void *b)
{
	leaf();
	return *(const char *)a - *(const char *)b;
}

static APART void sorter(size_t size)
{
	char bytes[size];

	bytes[0] = 1;
	bytes[1] = 0;
	qsort(bytes, 2, 1, compare);
	sink += bytes[0];
}

static APART double real(double value)
{
	leaf();
	return value * (double)sink;
}

static APART void handler(int sig)
{
	leaf();
	sink += sig;
}

static APART void *thread(void *arg)
{
	volatile char large[2000];

	large[0] = (char)real(1.5);
	sink += large[0];
	return arg;
}

int main(int argc, char **argv)
{
	pthread_t other;

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	sorter(100 * argc);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	return pthread_create(&other, NULL, thread, NULL) ||
	       pthread_join(other, NULL);
}
