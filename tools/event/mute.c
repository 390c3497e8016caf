// SPDX-License-Identifier: GPL-2.0-only
/*
 * A trial samples this program with a short period, and spins until a sample comes
 * or the count is far past the period. A counter that does not move proves nothing,
 * so other events of its PMU, which has one interrupt for all, are tried for it.
 */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/attr.h"
#include "event/mute.h"
#include "event/source.h"
#include "event/terms.h"

#define MUTE_PERIOD 10000
/* A counter that has not reached the period by then is quiet. */
#define MUTE_QUIET_NS (300 * NSEC_PER_USEC)
/* How late an interrupt may be; and once one is known not to come. */
#define MUTE_PATIENCE_NS (20 * NSEC_PER_MSEC)
#define MUTE_SHORT_PATIENCE_NS (2 * NSEC_PER_MSEC)
/* Time alone could have passed while a hypervisor ran something else. */
#define MUTE_MIN_READS 200
#define MUTE_MIN_PERIODS 4
#define MUTE_MAX_WITNESSES 4

static u64 mute_patience_ns = MUTE_PATIENCE_NS;

static enum mute_verdict mute_watch(int fd,
				    const struct perf_event_mmap_page *ring)
{
	struct {
		u64 count, ns;
	} now;

	for (unsigned int reads = 1; read(fd, &now, sizeof(now)) == sizeof(now);
	     reads++) {
		if (__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
			return MUTE_SAMPLES;
		if (reads < MUTE_MIN_READS)
			continue;
		if (now.count < MUTE_PERIOD &&
		    (now.ns >= MUTE_QUIET_NS || !now.ns))
			break;
		if (now.ns < mute_patience_ns)
			continue;
		if (now.count / MUTE_PERIOD < MUTE_MIN_PERIODS)
			break;
		mute_patience_ns = MUTE_SHORT_PATIENCE_NS;
		return MUTE_NEVER;
	}
	return MUTE_UNKNOWN;
}

/* Try the counter of @counter, with the exclude flags of @model. */
static enum mute_verdict mute_try(const struct perf_event_attr *counter,
				  const struct perf_event_attr *model, int pid,
				  int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = MUTE_PERIOD,
		.sample_type = PERF_SAMPLE_IP,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.disabled = 1,
		.exclude_kernel = model->exclude_kernel,
		.exclude_hv = model->exclude_hv,
	};
	const size_t size = 2 * (size_t)getpagesize();
	enum mute_verdict verdict = MUTE_UNKNOWN;
	struct source source;
	void *ring;
	int fd;

	source_init(&source, counter);
	source_apply(&source, &attr);
	attr_forbid_takeover(&attr);
	fd = attr_open(&attr, pid, cpu, -1);
	if (fd < 0)
		return verdict;
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		/* Enable it for one interrupt: more could come in a storm. */
		if (!ioctl(fd, PERF_EVENT_IOC_REFRESH, 1))
			verdict = mute_watch(fd, ring);
		munmap(ring, size);
	}
	close(fd);
	return verdict;
}

static enum mute_verdict mute_try_witnesses(const struct perf_event_attr *attr,
					    int pid, int cpu)
{
	const struct perf_event_attr cycles = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
	};
	const struct pmu *pmu = pmu_find_type(attr->type);
	enum mute_verdict verdict = MUTE_UNKNOWN;

	if (attr_is_core(attr))
		return mute_try(&cycles, attr, pid, cpu);
	for (size_t i = 0;
	     !verdict && pmu && i < MUTE_MAX_WITNESSES && pmu->aliases[i];
	     i++) {
		struct problem problem;
		struct spec spec;

		if (!terms_expand_alias(&spec, pmu, pmu->aliases[i], &problem))
			verdict = mute_try(&spec.attr, attr, pid, cpu);
	}
	return verdict;
}

static enum mute_verdict mute_judge(const struct perf_event_attr *attr, int pid,
				    int cpu)
{
	return mute_try(attr, attr, pid, cpu) ?:
		       mute_try_witnesses(attr, pid, cpu);
}

/* Each kind of core has its own interrupt, which only a visit can try. */
static enum mute_verdict mute_judge_kinds(const struct perf_event_attr *attr,
					  const struct number_list *cpus)
{
	enum mute_verdict verdict = MUTE_UNKNOWN;
	const struct pmu *tried = NULL;
	cpu_set_t before, one;

	if (sched_getaffinity(0, sizeof(before), &before))
		return verdict;
	for (size_t i = 0; verdict != MUTE_NEVER && i < cpus->nr; i++) {
		int cpu = cpus->values[i];

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (pmu_find_core(cpu) == tried || !CPU_ISSET(cpu, &before) ||
		    sched_setaffinity(0, sizeof(one), &one))
			continue;
		tried = pmu_find_core(cpu);
		verdict = mute_judge(attr, 0, cpu) ?: verdict;
	}
	sched_setaffinity(0, sizeof(before), &before);
	return verdict;
}

enum mute_verdict mute_detect(const struct perf_event_attr *attr,
			      const struct number_list *cpus)
{
	const struct pmu *pmu = pmu_find_type(attr->type);

	if (pmu && pmu->shared)
		return mute_judge(attr, -1, cpus->values[0]);
	if (attr_is_core(attr) && pmu_find_core(cpus->values[0]))
		return mute_judge_kinds(attr, cpus);
	return mute_judge(attr, 0, -1);
}
