// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters that CPUs share: uncore, memory and energy counters.
 *
 * A domain has one kernel counter. While events run on any of its CPUs, a timer
 * has the counter read on the CPU that owns it now, and divides the change among
 * those CPUs. Each CPU's share then serves as a counter of its own, so the events
 * of all CPUs add up to the domain's count.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/tick.h>

#include "calibrate.h"
#include "compat.h"
#include "domain.h"
#include "limit.h"
#include "stats.h"

/* Bounds of the time between two reads. */
#define POLL_MIN_NS (250 * NSEC_PER_USEC)
#define POLL_MAX_NS (10 * NSEC_PER_MSEC)
/* A stall of a virtual CPU must not pass for the cost of a read. */
#define COST_MAX_NS (2 * NSEC_PER_MSEC)

struct softpmi_domain {
	struct list_head node; /* in its source */
	unsigned int refs; /* shares, under source_lock */
	struct perf_event *event;
	struct hrtimer timer;
	call_single_data_t call;
	bool calling; /* ->call is on its way to the owner, or running there */

	raw_spinlock_t lock; /* for all below */
	struct list_head shares;
	bool polling; /* the timer is queued, or will restart */
	bool primed; /* ->value was read since the first share joined */
	u64 value;
	u64 rest; /* left over by the last division */
	ktime_t read_at;
	ktime_t earliest; /* when the owner can afford another read */
};

/* The time that @cpu has not been idle. Only a NO_HZ kernel keeps it; else 0. */
static u64 domain_busy_us(int cpu, ktime_t now)
{
	u64 idle = get_cpu_idle_time_us(cpu, NULL);

	if (idle == U64_MAX)
		return 0;
	return ktime_to_us(now) - idle - get_cpu_iowait_time_us(cpu, NULL);
}

/*
 * Divide @change by busy time. If the CPUs together were busy for less than the
 * interval, the part for the rest of it is spread evenly, where it meets idle.
 * Otherwise a task that only wakes briefly would get all that an idle package uses.
 */
static void domain_divide(struct softpmi_domain *domain, u64 change,
			  ktime_t now)
{
	s64 span_us = max_t(s64, ktime_us_delta(now, domain->read_at), 1);
	u64 busy_us = 0, quiet_us, pot, nr = 0;
	struct softpmi_share *share;

	lockdep_assert_held(&domain->lock);

	list_for_each_entry(share, &domain->shares, node) {
		u64 total = domain_busy_us(share->cpu, now);

		share->claim = clamp_t(s64, total - share->busy_us, 0, span_us);
		share->busy_us = total;
		busy_us += share->claim;
		nr++;
	}

	quiet_us = span_us - min_t(u64, busy_us, span_us);
	domain->rest += change;
	pot = domain->rest;
	list_for_each_entry(share, &domain->shares, node) {
		u64 part = mul_u64_u64_div_u64(pot,
					       share->claim * nr + quiet_us,
					       (busy_us + quiet_us) * nr);

		/* Older kernels only approximate that quotient. */
		part = min(part, domain->rest);
		atomic64_add(part, &share->value);
		domain->rest -= part;
	}
}

/* Read the counter if this CPU owns it. Interrupts are off, so it stays here. */
static void domain_read(struct softpmi_domain *domain)
{
	struct perf_event *event = domain->event;
	ktime_t now = ktime_get();
	u32 cost_ns;
	u64 value;

	if (READ_ONCE(event->oncpu) != smp_processor_id() ||
	    event->state != PERF_EVENT_STATE_ACTIVE)
		return;

	event->pmu->read(event);
	value = local64_read(&event->count);

	raw_spin_lock(&domain->lock);
	domain_divide(domain, domain->primed ? value - domain->value : 0, now);
	domain->primed = true;
	domain->value = value;
	domain->read_at = now;

	cost_ns = min_t(u64, ktime_get() - now, COST_MAX_NS) +
		  softpmi_calibration.irq_cost_ns;
	domain->earliest = softpmi_limit_charge(this_cpu_ptr(&softpmi_budget),
						now, cost_ns);
	raw_spin_unlock(&domain->lock);
	softpmi_stats_add(handler_ns, cost_ns);
}

static void domain_called(void *info)
{
	struct softpmi_domain *domain = info;

	domain_read(domain);
	/* Pairs with the timer and with domain_put(), which may free it now. */
	smp_store_release(&domain->calling, false);
}

static void domain_call(struct softpmi_domain *domain, int cpu)
{
	/* Pairs with domain_called(). */
	if (smp_load_acquire(&domain->calling))
		return;

	WRITE_ONCE(domain->calling, true);
	if (smp_call_function_single_async(cpu, &domain->call))
		WRITE_ONCE(domain->calling, false);
}

static enum hrtimer_restart domain_poll(struct hrtimer *timer)
{
	struct softpmi_domain *domain =
		container_of(timer, struct softpmi_domain, timer);
	int owner = READ_ONCE(domain->event->oncpu);
	u32 interval_ns = POLL_MAX_NS;
	struct softpmi_share *share;
	ktime_t now = ktime_get();
	ktime_t next = now;
	bool again;

	/* While it moves it has no owner, and does not count. */
	if (owner == smp_processor_id()) {
		domain_read(domain);
	} else {
		next = softpmi_limit_charge(this_cpu_ptr(&softpmi_budget), now,
					    softpmi_calibration.irq_cost_ns);
		if (owner >= 0)
			domain_call(domain, owner);
	}

	raw_spin_lock(&domain->lock);
	list_for_each_entry(share, &domain->shares, node)
		interval_ns = min(interval_ns, share->interval_ns);
	again = !list_empty(&domain->shares);
	if (again)
		hrtimer_set_expires(timer,
				    max3(next, domain->earliest,
					 ktime_add_ns(now, interval_ns)));
	domain->polling = again;
	raw_spin_unlock(&domain->lock);

	return again ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/* An event starts on the share's CPU, and wants it fresh each @interval_ns. */
void softpmi_domain_join(struct softpmi_share *share, u32 interval_ns)
{
	struct softpmi_domain *domain = share->domain;

	lockdep_assert_irqs_disabled();

	raw_spin_lock(&domain->lock);
	if (list_empty(&domain->shares))
		domain->primed = false;
	if (!share->running++) {
		share->interval_ns = POLL_MAX_NS;
		share->busy_us = domain_busy_us(share->cpu, ktime_get());
		list_add_tail(&share->node, &domain->shares);
	}
	share->interval_ns =
		clamp_t(u32, interval_ns, POLL_MIN_NS, share->interval_ns);
	if (!domain->polling) {
		domain->polling = true;
		hrtimer_start(&domain->timer,
			      max(ktime_get(), domain->earliest),
			      HRTIMER_MODE_ABS_PINNED_HARD);
	}
	raw_spin_unlock(&domain->lock);
}

/* The timer stops by itself once no share is left. */
void softpmi_domain_leave(struct softpmi_share *share)
{
	struct softpmi_domain *domain = share->domain;

	lockdep_assert_irqs_disabled();

	raw_spin_lock(&domain->lock);
	if (!--share->running)
		list_del(&share->node);
	raw_spin_unlock(&domain->lock);
}

/* A domain's counter dies with the last of its CPUs. */
bool softpmi_domain_is_live(const struct softpmi_domain *domain)
{
	return READ_ONCE(domain->event->state) >= PERF_EVENT_STATE_INACTIVE;
}

static void domain_put(struct softpmi_domain *domain)
{
	if (!domain || --domain->refs)
		return;

	list_del(&domain->node);
	hrtimer_cancel(&domain->timer);
	/* Pairs with domain_called(). */
	while (smp_load_acquire(&domain->calling))
		usleep_range(100, 1000);
	perf_event_release_kernel(domain->event);
	kfree(domain);
}

/* The live domain whose counter has the same owner as @event. */
static struct softpmi_domain *domain_find(struct list_head *domains,
					  const struct perf_event *event)
{
	struct softpmi_domain *domain, *found = NULL;

	/* Hotplug moves both events, one after the other. */
	cpus_read_lock();
	list_for_each_entry(domain, domains, node) {
		if (softpmi_domain_is_live(domain) &&
		    domain->event->cpu == event->cpu)
			found = domain;
	}
	cpus_read_unlock();
	return found;
}

/* Takes @event, also on failure. */
static struct softpmi_domain *domain_get(struct list_head *domains,
					 struct perf_event *event)
{
	struct softpmi_domain *domain = domain_find(domains, event);

	if (domain) {
		domain->refs++;
		goto release;
	}

	/* A pinned event that finds no room goes to the error state. */
	domain = ERR_PTR(-EBUSY);
	perf_event_enable(event);
	if (READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR)
		goto release;

	domain = kzalloc(sizeof(*domain), GFP_KERNEL);
	if (!domain) {
		domain = ERR_PTR(-ENOMEM);
		goto release;
	}

	domain->refs = 1;
	domain->event = event;
	domain->call.func = domain_called;
	domain->call.info = domain;
	hrtimer_setup(&domain->timer, domain_poll, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
	raw_spin_lock_init(&domain->lock);
	INIT_LIST_HEAD(&domain->shares);
	list_add(&domain->node, domains);
	return domain;

release:
	perf_event_release_kernel(event);
	return domain;
}

struct domain_swap {
	struct softpmi_share *share;
	struct softpmi_domain *domain;
};

/* On the share's CPU, where no event can start meanwhile. */
static void domain_swap(void *info)
{
	struct domain_swap *args = info;

	if (!args->share->running)
		swap(args->share->domain, args->domain);
}

/**
 * softpmi_domain_attach - make a share part of its counter's domain
 * @share: it may still belong to a domain that has died
 * @event: a disabled kernel counter on the owner, which this call takes over
 * @domains: those of the source
 *
 * Return: 0 or a negative errno.
 */
int softpmi_domain_attach(struct softpmi_share *share, struct perf_event *event,
			  struct list_head *domains)
{
	struct softpmi_domain *domain = domain_get(domains, event);
	struct domain_swap args = { .share = share, .domain = domain };
	int err;

	if (IS_ERR(domain))
		return PTR_ERR(domain);

	smp_call_function_single(share->cpu, domain_swap, &args, 1);
	err = share->domain == domain ? 0 : -ENODEV;
	domain_put(args.domain);
	return err;
}

/* No event uses the share. */
void softpmi_domain_detach(struct softpmi_share *share)
{
	domain_put(share->domain);
	share->domain = NULL;
}
