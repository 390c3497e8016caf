// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sources: pinned, counting, per-CPU kernel counters that events share.
 *
 * Lock order, for the whole module:
 *
 *   pmus_srcu (read, in event_init)
 *     catalog_lock
 *       sysfs
 *     source_wq (flushed, or waited for)
 *       source_lock
 *         the device lock of a source's PMU
 *           cpu_hotplug_lock, pmus_lock, a CPU context's mutex (the perf core's)
 *
 *   a context's mutex
 *     cpu_events_lock
 *     a context's lock
 *       a domain's lock
 *         an hrtimer base's lock
 *
 * So source_lock is never taken by a hotplug callback, nor by an event's
 * destroy(), which can run under a context's mutex. Both go through source_wq.
 *
 * Linux 5.10 waits for pmus_srcu under pmus_lock when it unregisters a PMU. That
 * inverts this order, as it does the order of the core's own software events.
 * So does powercap's RAPL, which unregisters under cpu_hotplug_lock, as it does for
 * any reader of its cpumask file.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "source.h"

#define SOURCES_MAX 64

/* Calibration by permit gets this part of the time, and can save up this much. */
#define PERMIT_DUTY 4
#define PERMIT_BURST_NS (2LL * NSEC_PER_SEC)

static DEFINE_MUTEX(source_lock);
static LIST_HEAD(sources);
static unsigned int nr_sources;
static ktime_t permit_paid_at;
static struct workqueue_struct *source_wq;
static int source_cpuhp;

/*
 * Calibration spins on its CPU at high priority, so ordinary users get only a share
 * of the time for it. Past that they make do with the figures from loading: to wait
 * here, under pmus_srcu, would hold up whoever unregisters a PMU.
 */
static void source_calibrate(struct softpmi_counter *counter, bool by_permit)
{
	ktime_t start = ktime_get();

	if (by_permit && start < permit_paid_at)
		return;

	softpmi_calibrate_counter(counter);
	counter->calibrated = true;
	if (by_permit)
		permit_paid_at =
			max_t(s64, permit_paid_at, start - PERMIT_BURST_NS) +
			min_t(s64, ktime_get() - start, NSEC_PER_SEC) *
				PERMIT_DUTY;
}

/* Make the source ready for events on @cpu. */
static int source_prepare_cpu(struct softpmi_source *source, int cpu,
			      bool by_permit)
{
	struct softpmi_counter *counter = per_cpu_ptr(source->counters, cpu);
	int err;

	lockdep_assert_held(&source_lock);

	if (!softpmi_counter_is_live(counter)) {
		err = softpmi_counter_open(counter, &source->attr,
					   source->traits.pmu,
					   &source->domains);
		if (err)
			return err;
	}
	if (!source->traits.pmu[0])
		source->traits = counter->traits;
	if (source->windowed && !counter->calibrated)
		source_calibrate(counter, by_permit);
	return 0;
}

/* It is enough that some CPUs have the counter, as one kind of core may. */
static int source_prepare_all(struct softpmi_source *source, bool by_permit)
{
	int cpu, err, result = -ENODEV;

	for_each_online_cpu(cpu) {
		err = source_prepare_cpu(source, cpu, by_permit);
		if (err && err != -ENOENT && err != -ENODEV)
			return err;
		if (result && err != -ENODEV)
			result = err;
	}
	return result;
}

static struct softpmi_source *source_find(const struct perf_event_attr *attr)
{
	struct softpmi_source *source;
	int cpu;

	lockdep_assert_held(&source_lock);

	list_for_each_entry(source, &sources, node) {
		if (!memcmp(&source->attr, attr, sizeof(*attr)))
			return source;
	}

	if (nr_sources == SOURCES_MAX)
		return ERR_PTR(-ENOSPC);

	source = kzalloc(sizeof(*source), GFP_KERNEL);
	if (!source)
		return ERR_PTR(-ENOMEM);

	source->counters = alloc_percpu(struct softpmi_counter);
	if (!source->counters) {
		kfree(source);
		return ERR_PTR(-ENOMEM);
	}

	for_each_possible_cpu(cpu)
		softpmi_counter_init(per_cpu_ptr(source->counters, cpu), cpu);
	INIT_LIST_HEAD(&source->domains);
	memcpy(&source->attr, attr, sizeof(*attr));
	list_add(&source->node, &sources);
	nr_sources++;
	return source;
}

static unsigned int *source_users_on(struct softpmi_source *source, int cpu)
{
	if (cpu < 0)
		return &source->roaming_users;
	return &per_cpu_ptr(source->counters, cpu)->users;
}

static bool source_is_used_on(struct softpmi_source *source, int cpu)
{
	return source->roaming_users || *source_users_on(source, cpu);
}

static void source_put_locked(struct softpmi_source *source, int cpu)
{
	lockdep_assert_held(&source_lock);

	--*source_users_on(source, cpu);
	for_each_possible_cpu(cpu) {
		if (!source_is_used_on(source, cpu))
			softpmi_counter_close(
				per_cpu_ptr(source->counters, cpu));
	}

	if (--source->users)
		return;

	list_del(&source->node);
	nr_sources--;
	free_percpu(source->counters);
	kfree(source);
}

struct source_call {
	struct work_struct work;
	int (*function)(void *data);
	void *data;
	int result;
};

static void source_call_work(struct work_struct *work)
{
	struct source_call *call = container_of(work, struct source_call, work);

	call->result = call->function(call->data);
}

/*
 * Run @function with the kernel's credentials, and return its result. The core
 * asks for more than a permit before it creates a counter on a CPU.
 */
int softpmi_source_call(int (*function)(void *data), void *data)
{
	struct source_call call = { .function = function, .data = data };

	INIT_WORK_ONSTACK(&call.work, source_call_work);
	queue_work(source_wq, &call.work);
	flush_work(&call.work);
	destroy_work_on_stack(&call.work);
	return call.result;
}

static int source_take(void *data)
{
	struct softpmi_request *request = data;
	struct softpmi_source *source;
	int err, cpu = request->cpu;

	mutex_lock(&source_lock);
	source = source_find(&request->attr);
	err = PTR_ERR_OR_ZERO(source);
	if (err)
		goto out;

	source->users++;
	++*source_users_on(source, cpu);
	source->windowed |= request->windowed;
	err = cpu < 0 ? source_prepare_all(source, request->by_permit) :
			source_prepare_cpu(source, cpu, request->by_permit);
	err = err ?: softpmi_request_accept(request, &source->traits);
	if (err)
		source_put_locked(source, cpu);
	else
		request->source = source;
out:
	mutex_unlock(&source_lock);
	return err;
}

/* Find or create request->source, and take a reference. */
int softpmi_source_get(struct softpmi_request *request)
{
	if (request->by_permit)
		return softpmi_source_call(source_take, request);

	/* Counters that closed events still hold must not cause EBUSY. */
	flush_workqueue(source_wq);
	return source_take(request);
}

/* Call from work given to softpmi_source_defer(), or from event_init(). */
void softpmi_source_put(struct softpmi_source *source, int cpu)
{
	mutex_lock(&source_lock);
	source_put_locked(source, cpu);
	mutex_unlock(&source_lock);
}

/* Run @work where it may put a source, before the module is gone. */
void softpmi_source_defer(struct work_struct *work)
{
	queue_work(source_wq, work);
}

static void source_revive(struct work_struct *work)
{
	struct softpmi_source *source;
	int cpu;

	mutex_lock(&source_lock);
	list_for_each_entry(source, &sources, node) {
		for_each_online_cpu(cpu) {
			if (source_is_used_on(source, cpu) &&
			    source_prepare_cpu(source, cpu, false) == -EBUSY)
				pr_warn_ratelimited(
					"no free counter on CPU %d, which will not be sampled\n",
					cpu);
		}
	}
	mutex_unlock(&source_lock);
}

static DECLARE_WORK(source_revive_work, source_revive);

static int source_cpu_online(unsigned int cpu)
{
	softpmi_source_defer(&source_revive_work);
	return 0;
}

int __init softpmi_source_init(void)
{
	source_wq = alloc_ordered_workqueue("softpmi", WQ_HIGHPRI);
	if (!source_wq)
		return -ENOMEM;

	source_cpuhp = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN,
						 "perf/softpmi:online",
						 source_cpu_online, NULL);
	if (source_cpuhp < 0) {
		destroy_workqueue(source_wq);
		return source_cpuhp;
	}
	return 0;
}

void softpmi_source_exit(void)
{
	cpuhp_remove_state_nocalls(source_cpuhp);
	destroy_workqueue(source_wq);
	WARN_ON(nr_sources);
}
