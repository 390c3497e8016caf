// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel counters behind a source. To create one, the caller must be allowed
 * CPU-wide events.
 */
#include <linux/device.h>
#include <linux/smp.h>

#include "compat.h"
#include "counter.h"
#include "owner.h"

/*
 * With the timer wheel's slack this is at most 100 ms, often enough for a 32-bit
 * counter that counts 40 events a nanosecond.
 */
#define GUARD_MS 75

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

static bool attr_follows_time(const struct perf_event_attr *attr,
			      const char *pmu)
{
	u32 event = attr->config;

	if (attr->type == PERF_TYPE_HARDWARE)
		return event == PERF_COUNT_HW_CPU_CYCLES ||
		       event == PERF_COUNT_HW_BUS_CYCLES ||
		       event == PERF_COUNT_HW_REF_CPU_CYCLES;

	return !strcmp(pmu, "msr");
}

static bool event_is_plain_counter(const struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	if (event->tp_event)
		return false;
#endif
	return !event->pmu->setup_aux;
}

/*
 * A driver that is unbound takes its PMU from its events, under the mutex of their
 * context. A CPU's context is never freed, but a driver may move an event to another.
 */
static struct perf_event_context *counter_lock(const struct perf_event *event)
{
	for (;;) {
		struct perf_event_context *ctx = READ_ONCE(event->ctx);

		mutex_lock(&ctx->mutex);
		if (event->ctx == ctx)
			return ctx;
		mutex_unlock(&ctx->mutex);
	}
}

/* The device of @event's PMU, or NULL. */
static struct device *counter_get_device(const struct perf_event *event)
{
	struct perf_event_context *ctx = counter_lock(event);
	struct device *dev = event->pmu ? get_device(event->pmu->dev) : NULL;

	mutex_unlock(&ctx->mutex);
	return dev;
}

/* Add to @traits what @event and its PMU show. */
static int counter_learn(struct perf_event *event, int cpu,
			 struct softpmi_traits *traits)
{
	const struct pmu *pmu = event->pmu;

	if (!pmu)
		return -ENOENT;

	strscpy_pad(traits->pmu, pmu->name ?: "", sizeof(traits->pmu));
	traits->follows_time |= attr_follows_time(&event->attr, traits->pmu);
	traits->interrupts = !(pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
	traits->shared = pmu->task_ctx_nr == perf_invalid_context;
	if (traits->shared || pmu->capabilities & PERF_PMU_CAP_NO_EXCLUDE)
		traits->filters = false;

	if (!event_is_plain_counter(event) ||
	    (!traits->shared && event->cpu != cpu))
		return -EOPNOTSUPP;
	return 0;
}

/* A disabled kernel counter, without the exclude flags if its PMU has none. */
static struct perf_event *counter_create(const struct perf_event_attr *wanted,
					 int cpu, struct softpmi_traits *traits)
{
	struct perf_event_attr attr = *wanted;
	struct perf_event_context *ctx;
	struct perf_event *event;
	int err;

	/* The clocks accept the flags but apply them only to samples. */
	traits->filters = !attr_is_clock(&attr);
	/* Ask now: the core gives a clock's event another type. */
	traits->follows_time = attr_is_clock(&attr);
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (event == ERR_PTR(-EINVAL) || event == ERR_PTR(-EOPNOTSUPP)) {
		traits->filters = false;
		attr.exclude_user = 0;
		attr.exclude_kernel = 0;
		attr.exclude_hv = 0;
		attr.exclude_host = 0;
		attr.exclude_guest = 0;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL,
							 NULL);
	}
	if (IS_ERR(event))
		return event;

	ctx = counter_lock(event);
	err = counter_learn(event, cpu, traits);
	mutex_unlock(&ctx->mutex);
	if (err) {
		perf_event_release_kernel(event);
		return ERR_PTR(err);
	}
	return event;
}

/* Learn what @attr would give on @cpu, without taking a hardware counter. */
int softpmi_counter_inspect(const struct perf_event_attr *attr, int cpu,
			    struct softpmi_traits *traits)
{
	struct perf_event *event = counter_create(attr, cpu, traits);

	if (IS_ERR(event))
		return PTR_ERR(event);

	perf_event_release_kernel(event);
	return 0;
}

void softpmi_counter_init(struct softpmi_counter *counter, int cpu)
{
	counter->cpu = cpu;
	counter->share.cpu = cpu;
	counter->cal = softpmi_calibration;
	timer_setup(&counter->guard, counter_guard, TIMER_PINNED);
}

bool softpmi_counter_is_live(const struct softpmi_counter *counter)
{
	if (counter->share.domain)
		return softpmi_domain_is_live(counter->share.domain);
	return counter->event &&
	       READ_ONCE(counter->event->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Use @event, in place of any that the CPU took offline with it. */
static int counter_own(struct softpmi_counter *counter,
		       struct perf_event *event)
{
	struct perf_event *old = counter->event;

	/* Carry on from the old value, so that users need no new baseline. */
	if (old)
		local64_set(&event->count, local64_read(&old->count));

	/* A pinned event that finds no room goes to the error state. */
	perf_event_enable(event);
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR) {
		perf_event_release_kernel(event);
		return -EBUSY;
	}

	/* Pairs with the dependent loads in softpmi_counter_read(). */
	smp_store_release(&counter->event, event);
	if (old)
		perf_event_release_kernel(old);

	timer_delete_sync(&counter->guard);
	smp_call_function_single(counter->cpu, counter_start_guard, counter, 1);
	return 0;
}

/* Take a share of the counter that @event would read. */
static int counter_share(struct softpmi_counter *counter,
			 struct perf_event *event, struct list_head *domains)
{
	struct perf_event_attr attr = event->attr;
	struct device *dev = counter_get_device(event);
	int owner = softpmi_owner_find(event, dev, counter->cpu);

	put_device(dev);
	if (owner != READ_ONCE(event->cpu)) {
		perf_event_release_kernel(event);
		if (owner < 0)
			return owner;

		event = perf_event_create_kernel_counter(&attr, owner, NULL,
							 NULL, NULL);
		if (IS_ERR(event))
			return PTR_ERR(event);
	}

	/* It changes in steps, and for other CPUs too: no window can help. */
	counter->cal.min_window_ns = 0;
	counter->calibrated = true;
	return softpmi_domain_attach(&counter->share, event, domains);
}

/**
 * softpmi_counter_open - make a counter that is not live count
 * @counter: the counter
 * @attr: a pinned, disabled, counting event
 * @pmu: the name of the PMU that the source has used so far, or empty
 * @domains: the source's list of domains, used if the counter is shared
 *
 * Return: 0 or a negative errno.
 */
int softpmi_counter_open(struct softpmi_counter *counter,
			 const struct perf_event_attr *attr, const char *pmu,
			 struct list_head *domains)
{
	struct softpmi_traits traits;
	struct perf_event *event;

	event = counter_create(attr, counter->cpu, &traits);
	if (IS_ERR(event))
		return PTR_ERR(event);

	/* The driver is gone, and another was given its type. */
	if (attr->type >= PERF_TYPE_MAX && *pmu && strcmp(pmu, traits.pmu)) {
		perf_event_release_kernel(event);
		return -ENOENT;
	}

	counter->traits = traits;
	if (traits.shared)
		return counter_share(counter, event, domains);
	return counter_own(counter, event);
}

/* No event uses the counter. */
void softpmi_counter_close(struct softpmi_counter *counter)
{
	softpmi_domain_detach(&counter->share);
	if (!counter->event)
		return;

	timer_delete_sync(&counter->guard);
	perf_event_release_kernel(counter->event);
	counter->event = NULL;
}
