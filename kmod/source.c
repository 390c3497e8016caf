// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sources: pinned, counting, per-CPU kernel counters that events share.
 *
 * Lock order:
 *
 *   pmus_srcu (read, in event_init)
 *     source_lock
 *       cpu_hotplug_lock, pmus_lock, a CPU context's mutex (in the perf core)
 *
 * So source_lock is never taken by a hotplug callback, nor by an event's
 * destroy(), which can run under a context's mutex. Both go through source_wq.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "compat.h"
#include "source.h"

#define SOURCES_MAX 64

/*
 * With the timer wheel's slack this is at most 100 ms, often enough for a 32-bit
 * counter that counts 40 events a nanosecond.
 */
#define GUARD_MS 75

static DEFINE_MUTEX(source_lock);
static LIST_HEAD(sources);
static unsigned int nr_sources;
static struct workqueue_struct *source_wq;
static int source_cpuhp;

/*
 * With no interrupt, a driver sees a narrow counter wrap only if it is read. This
 * is not an hrtimer, as each of those makes every tick's requeueing dearer.
 */
static void counter_guard(struct timer_list *timer)
{
	struct softpmi_counter *counter =
		container_of(timer, struct softpmi_counter, guard);
	unsigned long flags;

	local_irq_save(flags);
	/* Timers move when their CPU goes offline. */
	if (counter->cpu == smp_processor_id()) {
		softpmi_counter_read(counter);
		mod_timer(timer, jiffies + msecs_to_jiffies(GUARD_MS));
	}
	local_irq_restore(flags);
}

static void counter_start_guard(void *info)
{
	struct softpmi_counter *counter = info;

	counter_guard(&counter->guard);
}

static bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static bool source_follows_time(const struct softpmi_source *source,
				const struct pmu *pmu)
{
	u32 event = source->attr.config;

	if (source->attr.type == PERF_TYPE_HARDWARE)
		return event == PERF_COUNT_HW_CPU_CYCLES ||
		       event == PERF_COUNT_HW_BUS_CYCLES ||
		       event == PERF_COUNT_HW_REF_CPU_CYCLES;

	return attr_is_clock(&source->attr) ||
	       (pmu->name && !strcmp(pmu->name, "msr"));
}

/* A disabled kernel counter, without the exclude flags if its PMU has none. */
static struct perf_event *source_create_event(struct softpmi_source *source,
					      int cpu, bool *filters)
{
	struct perf_event_attr attr = source->attr;
	struct perf_event *event;

	/* The clocks accept the flags but apply them only to samples. */
	*filters = !attr_is_clock(&attr);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (event != ERR_PTR(-EINVAL) && event != ERR_PTR(-EOPNOTSUPP))
		return event;

	*filters = false;
	attr.exclude_user = 0;
	attr.exclude_kernel = 0;
	attr.exclude_hv = 0;
	attr.exclude_host = 0;
	attr.exclude_guest = 0;
	return perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
}

/* Whether @event is a plain counter that belongs to @cpu alone. */
static bool event_can_be_source(const struct perf_event *event, int cpu)
{
#ifdef CONFIG_EVENT_TRACING
	if (event->tp_event)
		return false;
#endif
	return !event->pmu->setup_aux && event->cpu == cpu &&
	       event->pmu->task_ctx_nr != perf_invalid_context;
}

static bool counter_is_live(const struct softpmi_counter *counter)
{
	return counter->event &&
	       READ_ONCE(counter->event->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Give @counter a kernel counter, in place of any that its CPU took with it. */
static int counter_open(struct softpmi_source *source,
			struct softpmi_counter *counter)
{
	struct perf_event *event, *old = counter->event;
	bool filters;
	int err;

	event = source_create_event(source, counter->cpu, &filters);
	if (IS_ERR(event))
		return PTR_ERR(event);

	err = -EOPNOTSUPP;
	if (!event_can_be_source(event, counter->cpu))
		goto err_release;

	/* Carry on from the old value, so that users need no new baseline. */
	if (old)
		local64_set(&event->count, local64_read(&old->count));

	/* A pinned event that finds no room goes to the error state. */
	err = -EBUSY;
	perf_event_enable(event);
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
		goto err_release;

	counter->filters = filters;
	counter->follows_time = source_follows_time(source, event->pmu);
	/* Pairs with the dependent loads in softpmi_counter_read(). */
	smp_store_release(&counter->event, event);
	if (old)
		perf_event_release_kernel(old);

	timer_delete_sync(&counter->guard);
	smp_call_function_single(counter->cpu, counter_start_guard, counter, 1);
	return 0;

err_release:
	perf_event_release_kernel(event);
	return err;
}

static void counter_close(struct softpmi_counter *counter)
{
	if (!counter->event)
		return;

	timer_delete_sync(&counter->guard);
	perf_event_release_kernel(counter->event);
	counter->event = NULL;
}

/* Make the source ready for events on @cpu. */
static int source_prepare_cpu(struct softpmi_source *source, int cpu)
{
	struct softpmi_counter *counter = per_cpu_ptr(source->counters, cpu);
	int err;

	lockdep_assert_held(&source_lock);

	if (!counter_is_live(counter)) {
		err = counter_open(source, counter);
		if (err)
			return err;
	}
	if (source->windowed && !counter->calibrated) {
		softpmi_calibrate_counter(counter);
		counter->calibrated = true;
	}
	return 0;
}

/* It is enough that some CPUs have the counter, as one kind of core may. */
static int source_prepare_all(struct softpmi_source *source)
{
	int cpu, err, result = -ENODEV;

	for_each_online_cpu(cpu) {
		err = source_prepare_cpu(source, cpu);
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

	for_each_possible_cpu(cpu) {
		struct softpmi_counter *counter =
			per_cpu_ptr(source->counters, cpu);

		counter->cpu = cpu;
		counter->cal = softpmi_calibration;
		timer_setup(&counter->guard, counter_guard, TIMER_PINNED);
	}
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
			counter_close(per_cpu_ptr(source->counters, cpu));
	}

	if (--source->users)
		return;

	list_del(&source->node);
	nr_sources--;
	free_percpu(source->counters);
	kfree(source);
}

/**
 * softpmi_source_get - find or create a source, and take a reference
 * @attr: a pinned, disabled, counting event, with all unused bytes zero
 * @cpu: where it will be read, or -1 for anywhere
 * @windowed: whether it will be read in windows
 *
 * The caller has checked that the user may see the counter.
 *
 * Return: the source, or an error pointer.
 */
struct softpmi_source *softpmi_source_get(const struct perf_event_attr *attr,
					  int cpu, bool windowed)
{
	struct softpmi_source *source;
	int err;

	/* Counters that closed events still hold must not cause EBUSY. */
	flush_workqueue(source_wq);

	mutex_lock(&source_lock);
	source = source_find(attr);
	if (IS_ERR(source))
		goto out;

	source->users++;
	++*source_users_on(source, cpu);
	source->windowed |= windowed;
	err = cpu < 0 ? source_prepare_all(source) :
			source_prepare_cpu(source, cpu);
	if (err) {
		source_put_locked(source, cpu);
		source = ERR_PTR(err);
	}
out:
	mutex_unlock(&source_lock);
	return source;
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
			    source_prepare_cpu(source, cpu) == -EBUSY)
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
