// SPDX-License-Identifier: GPL-2.0-only
/*
 * marker ROUNDS [GO-FILE]: on two threads, spins in marker_inside() within the
 * span "inside" and in marker_outside() after it, ROUNDS times; each thread then
 * marks "done". Prints the thread ids.
 *
 * With GO-FILE it first creates the file "ready" and waits for GO-FILE, marking
 * "waiting" meanwhile unless $MARKER_QUIET is set.
 */
#include "softpmi_clock.h"

#define TURNS 1000000

static long rounds;

static __attribute__((noinline)) void marker_inside(void)
{
	for (volatile int i = 0; i < TURNS; i++)
		;
}

/* It counts down, so that the compiler cannot merge the two. */
static __attribute__((noinline)) void marker_outside(void)
{
	for (volatile int i = TURNS; i > 0; i--)
		;
}

static void *marker_run(void *arg)
{
	printf("%d\n", gettid());
	for (long i = 0; i < rounds; i++) {
		softpmi_span_begin("inside");
		marker_inside();
		softpmi_span_end("inside");
		marker_outside();
	}
	softpmi_mark("done");
	return arg;
}

static void marker_wait(const char *go)
{
	do {
		if (!getenv("MARKER_QUIET"))
			softpmi_mark("waiting");
		close(creat("ready", 0644));
		usleep(10000);
	} while (access(go, F_OK));
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 2;
	rounds = atol(argv[1]);
	if (argc > 2)
		marker_wait(argv[2]);
	if (pthread_create(&thread, NULL, marker_run, NULL))
		return 1;
	marker_run(NULL);
	return pthread_join(thread, NULL);
}
