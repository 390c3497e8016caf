// SPDX-License-Identifier: GPL-2.0-only
/* A PMU for tests only. oracle_pmu.h describes it. */
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "../../kmod/compat.h"
#include "oracle_pmu.h"

struct oracle_pmu {
	struct pmu pmu;
	const char *name;
	int capabilities;
	unsigned int __percpu *busy;
};

static void *oracle_words;

/* Kernel-mode counters behind ORACLE_EVENT_KERNEL, made on first use. */
static DEFINE_PER_CPU(struct perf_event *, oracle_kernel);
static DEFINE_MUTEX(oracle_kernel_lock);

static u64 oracle_word(unsigned int index)
{
	u64 *words = oracle_words + smp_processor_id() * ORACLE_CPU_BYTES;

	return READ_ONCE(words[index]);
}

static u64 oracle_kernel_count(void)
{
	struct perf_event *event = this_cpu_read(oracle_kernel);

	if (!event)
		return 0;
	if (event->state == PERF_EVENT_STATE_ACTIVE)
		event->pmu->read(event);
	return local64_read(&event->count);
}

static u64 oracle_value(struct perf_event *event)
{
	u64 user = event->attr.exclude_user ? 0 : U64_MAX;

	switch (event->attr.config) {
	case ORACLE_EVENT_KERNEL:
		return (oracle_word(0) & user) +
		       (event->attr.exclude_kernel ? 0 : oracle_kernel_count());
	case ORACLE_EVENT_SLOW:
		udelay(ORACLE_SLOW_READ_US);
		return oracle_word(0) & user;
	case ORACLE_EVENT_WORD1:
		return oracle_word(1) & user;
	case ORACLE_EVENT_WORD2:
		return oracle_word(2) & user;
	default:
		return oracle_word(0) & user;
	}
}

static void oracle_read(struct perf_event *event)
{
	u64 value, change;

	if (event->hw.state & PERF_HES_STOPPED)
		return;

	value = oracle_value(event);
	change = value - local64_xchg(&event->hw.prev_count, value);
	if (event->attr.config == ORACLE_EVENT_NARROW)
		change = (u32)change;
	local64_add(change, &event->count);
}

static void oracle_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, oracle_value(event));
	event->hw.state = 0;
}

static void oracle_stop(struct perf_event *event, int flags)
{
	oracle_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static unsigned int *oracle_busy(struct perf_event *event)
{
	return this_cpu_ptr(
		container_of(event->pmu, struct oracle_pmu, pmu)->busy);
}

static int oracle_add(struct perf_event *event, int flags)
{
	if (*oracle_busy(event) == ORACLE_COUNTERS)
		return -EAGAIN;

	++*oracle_busy(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		oracle_start(event, flags);
	return 0;
}

static void oracle_del(struct perf_event *event, int flags)
{
	oracle_stop(event, flags);
	--*oracle_busy(event);
}

static int oracle_kernel_open(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
		.exclude_user = 1,
	};
	struct perf_event *event;

	if (per_cpu(oracle_kernel, cpu))
		return 0;

	event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
	if (IS_ERR(event)) {
		attr.config = PERF_COUNT_HW_CPU_CYCLES;
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL,
							 NULL);
	}
	if (IS_ERR(event))
		return -EOPNOTSUPP;

	per_cpu(oracle_kernel, cpu) = event;
	return 0;
}

static int oracle_event_init(struct perf_event *event)
{
	int cpu, err = 0;

	if (event->attr.type != event->pmu->type ||
	    event->attr.config >= ORACLE_EVENT_MAX)
		return -ENOENT;
	if (is_sampling_event(event))
		return -EOPNOTSUPP;
	if (event->attr.config != ORACLE_EVENT_KERNEL || event->parent)
		return 0;

	mutex_lock(&oracle_kernel_lock);
	for_each_online_cpu(cpu)
		err = err ?: oracle_kernel_open(cpu);
	mutex_unlock(&oracle_kernel_lock);
	return err;
}

PMU_FORMAT_ATTR(event, "config:0-63");

static struct attribute *oracle_format_attrs[] = {
	&format_attr_event.attr,
	NULL,
};

static const struct attribute_group oracle_format_group = {
	.name = "format",
	.attrs = oracle_format_attrs,
};

static const struct attribute_group *oracle_groups[] = {
	&oracle_format_group,
	NULL,
};

static struct oracle_pmu oracle_pmus[] = {
	{ .name = "oracle" },
	{ .name = "oracle_nofilter", .capabilities = PERF_PMU_CAP_NO_EXCLUDE },
};

static int oracle_register(struct oracle_pmu *oracle)
{
	int err;

	oracle->busy = alloc_percpu(unsigned int);
	if (!oracle->busy)
		return -ENOMEM;

	oracle->pmu = (struct pmu){
		.module = THIS_MODULE,
		.task_ctx_nr = perf_sw_context,
		.capabilities = oracle->capabilities |
				PERF_PMU_CAP_NO_INTERRUPT,
		.attr_groups = oracle_groups,
		.event_init = oracle_event_init,
		.add = oracle_add,
		.del = oracle_del,
		.start = oracle_start,
		.stop = oracle_stop,
		.read = oracle_read,
	};
	err = perf_pmu_register(&oracle->pmu, oracle->name, -1);
	if (err)
		free_percpu(oracle->busy);
	return err;
}

static void oracle_unregister(unsigned int nr)
{
	while (nr--) {
		compat_pmu_unregister(&oracle_pmus[nr].pmu);
		free_percpu(oracle_pmus[nr].busy);
	}
}

static int oracle_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, oracle_words, vma->vm_pgoff);
}

static const struct file_operations oracle_fops = {
	.owner = THIS_MODULE,
	.mmap = oracle_mmap,
};

static struct miscdevice oracle_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "oracle_pmu",
	.fops = &oracle_fops,
	.mode = 0666,
};

static int __init oracle_init(void)
{
	unsigned int nr;
	int err;

	oracle_words = vmalloc_user(PAGE_ALIGN(nr_cpu_ids * ORACLE_CPU_BYTES));
	if (!oracle_words)
		return -ENOMEM;

	for (nr = 0; nr < ARRAY_SIZE(oracle_pmus); nr++) {
		err = oracle_register(&oracle_pmus[nr]);
		if (err)
			goto err_unregister;
	}

	err = misc_register(&oracle_device);
	if (err)
		goto err_unregister;
	return 0;

err_unregister:
	oracle_unregister(nr);
	vfree(oracle_words);
	return err;
}
module_init(oracle_init);

static void __exit oracle_exit(void)
{
	int cpu;

	misc_deregister(&oracle_device);
	oracle_unregister(ARRAY_SIZE(oracle_pmus));
	for_each_possible_cpu(cpu) {
		if (per_cpu(oracle_kernel, cpu))
			perf_event_release_kernel(per_cpu(oracle_kernel, cpu));
	}
	vfree(oracle_words);
}
module_exit(oracle_exit);

MODULE_DESCRIPTION("Counters with a known profile, for softpmi's tests");
MODULE_LICENSE("GPL");
