/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between kernels. The other files use the newest interface.
 * Kbuild defines the HAVE_ macros.
 */
#ifndef SOFTPMI_COMPAT_H
#define SOFTPMI_COMPAT_H

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/topology.h>

#ifdef HAVE_HRTIMER_BASES
#include <linux/hrtimer_bases.h>
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifndef HAVE_TIMER_DELETE
#define timer_delete_sync del_timer_sync
#endif

/* Whether timers on this CPU are programmed to the nanosecond. */
static inline bool compat_timers_are_precise(void)
{
	return hrtimer_resolution == 1;
}

/* Whether @timer was last started on this CPU. Interrupts must be off. */
static inline bool compat_timer_is_local(const struct hrtimer *timer)
{
	const struct hrtimer_cpu_base *base = READ_ONCE(timer->base)->cpu_base;

	return base->cpu == smp_processor_id();
}

/* Tells one hrtimer interrupt from the next. Call from @timer's handler. */
static inline unsigned int compat_timer_irq_seq(const struct hrtimer *timer)
{
#ifdef CONFIG_HIGH_RES_TIMERS
	return timer->base->cpu_base->nr_events;
#else
	return 0;
#endif
}

static inline void compat_sample_save_weight(struct perf_sample_data *data,
					     u64 weight)
{
#ifdef HAVE_WEIGHT_UNION
	data->weight.full = weight;
#else
	data->weight = weight;
#endif
#ifdef HAVE_SAMPLE_FLAGS
	data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
#endif
}

static inline void compat_event_add_lost(struct perf_event *event, u64 samples)
{
#ifdef HAVE_LOST_SAMPLES
	atomic64_add(samples, &(event->parent ?: event)->lost_samples);
#endif
}

static inline bool compat_event_has_sigtrap(const struct perf_event *event)
{
#ifdef HAVE_SIGTRAP
	return event->attr.sigtrap;
#else
	return false;
#endif
}

static inline bool compat_event_has_prog(const struct perf_event *event)
{
#if defined(CONFIG_BPF_SYSCALL) && defined(CONFIG_EVENT_TRACING)
	return READ_ONCE(event->prog);
#else
	return false;
#endif
}

/* A task had one context for hardware events and one for software events. */
#ifdef HAVE_TASK_CONTEXT_ARRAY
#define COMPAT_TASK_CONTEXTS perf_nr_task_contexts
#else
#define COMPAT_TASK_CONTEXTS 1
#endif

/* Call under rcu_read_lock(). */
static inline struct perf_event_context *
compat_task_context(struct task_struct *task, int i)
{
#ifdef HAVE_TASK_CONTEXT_ARRAY
	return READ_ONCE(task->perf_event_ctxp[i]);
#else
	return READ_ONCE(task->perf_event_ctxp);
#endif
}

/*
 * Where tasks have two contexts, the software one points at the PMU of its first
 * event, holds no reference, and is copied by fork(). So let a built-in event be
 * the first. @task may be NULL.
 */
static inline int compat_task_context_prepare(struct task_struct *task)
{
#ifdef HAVE_TASK_CONTEXT_ARRAY
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *first;

	if (!task)
		return 0;

	first = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);
	if (IS_ERR(first))
		return PTR_ERR(first);
	perf_event_release_kernel(first);
#endif
	return 0;
}

/*
 * Unregister a software PMU that has no events left.
 *
 * A set-uid exec can drop the context that was prepared above, just before our
 * event makes another. Point any such at the built-in PMU. The second pass finds
 * contexts that were inherited or swapped during the first.
 */
static inline void compat_pmu_unregister(struct pmu *pmu)
{
#ifdef HAVE_TASK_CONTEXT_ARRAY
	struct pmu *builtin = per_cpu_ptr(pmu->pmu_cpu_context, 0)->ctx.pmu;
	struct task_struct *process, *thread;
	struct perf_event_context *ctx;
	int pass;

	for (pass = 0; pass < 2; pass++) {
		rcu_read_lock();
		for_each_process_thread(process, thread) {
			ctx = compat_task_context(thread, perf_sw_context);
			if (ctx && READ_ONCE(ctx->pmu) == pmu)
				WRITE_ONCE(ctx->pmu, builtin);
		}
		rcu_read_unlock();
		synchronize_rcu();
	}
#endif
	perf_pmu_unregister(pmu);
}

/*
 * The core offers generic events to its list of PMUs in order. Now a new PMU goes
 * to the front of it. Before, only one with no name did, so there a nameless twin
 * stands in. Unregistering deletes its device, which the core did not give it.
 */
struct compat_pmu_front {
#ifndef HAVE_NEW_PMU_FIRST
	struct pmu twin;
#endif
};

static inline int compat_pmu_front_add(struct compat_pmu_front *front,
				       const struct pmu *pmu)
{
#ifndef HAVE_NEW_PMU_FIRST
	struct device *dev = root_device_register("softpmi-takeover");
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	front->twin = (struct pmu){
		.module = pmu->module,
		.dev = dev,
		.task_ctx_nr = pmu->task_ctx_nr,
		.capabilities = pmu->capabilities,
		.event_init = pmu->event_init,
		.add = pmu->add,
		.del = pmu->del,
		.start = pmu->start,
		.stop = pmu->stop,
		.read = pmu->read,
	};
	err = perf_pmu_register(&front->twin, NULL, -1);
	if (err)
		root_device_unregister(dev);
	return err;
#else
	return 0;
#endif
}

static inline void compat_pmu_front_remove(struct compat_pmu_front *front)
{
#ifndef HAVE_NEW_PMU_FIRST
	compat_pmu_unregister(&front->twin);
#endif
}

/* Copy the words that tell a PMU what to count. */
static inline void compat_attr_copy_config(struct perf_event_attr *to,
					   const struct perf_event_attr *from)
{
	to->config = from->config;
	to->config1 = from->config1;
	to->config2 = from->config2;
#ifdef PERF_ATTR_SIZE_VER8
	to->config3 = from->config3;
#endif
}

/* Have the core wake the event's readers and send its pending signal. */
static inline void compat_event_wake(struct perf_event *event)
{
	event->pending_wakeup = 1;
#ifdef HAVE_PENDING_IRQ
	irq_work_queue(&event->pending_irq);
#else
	irq_work_queue(&event->pending);
#endif
}

/* Have the core disable the event, which runs here, after this interrupt. */
static inline void compat_event_disable_soon(struct perf_event *event)
{
#if defined(HAVE_PENDING_DISABLE_IRQ)
	event->pending_disable = 1;
	irq_work_queue(&event->pending_disable_irq);
#elif defined(HAVE_PENDING_IRQ)
	event->pending_disable = 1;
	irq_work_queue(&event->pending_irq);
#else
	WRITE_ONCE(event->pending_disable, smp_processor_id());
	irq_work_queue(&event->pending);
#endif
}

#ifndef topology_cluster_cpumask
#define topology_cluster_cpumask(cpu) cpumask_of(cpu)
#endif

#ifndef HAVE_POSIX_CLOCK_CONTEXT
#define posix_clock_context posix_clock
#endif

#ifdef HAVE_DEVNODE_CONST
#define COMPAT_DEVNODE_CONST const
#else
#define COMPAT_DEVNODE_CONST
#endif

#endif /* SOFTPMI_COMPAT_H */
