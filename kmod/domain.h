/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SOFTPMI_DOMAIN_H
#define SOFTPMI_DOMAIN_H

#include <linux/atomic.h>
#include <linux/perf_event.h>

struct softpmi_domain;

/* One CPU's part of a counter that CPUs share. */
struct softpmi_share {
	struct softpmi_domain *domain; /* changes only while no event runs */
	atomic64_t value;
	int cpu;
	unsigned int running; /* events; touched only on that CPU */

	/* Under the domain's lock. */
	struct list_head node; /* in the domain, while an event runs */
	u32 interval_ns;
	u64 busy_us; /* the CPU's total at the last division */
	u64 claim;
};

/* These may sleep, and source_lock serialises them. */
int softpmi_domain_attach(struct softpmi_share *share, struct perf_event *event,
			  struct list_head *domains);
void softpmi_domain_detach(struct softpmi_share *share);
bool softpmi_domain_is_live(const struct softpmi_domain *domain);

/* Call these on the share's CPU, with interrupts off. */
void softpmi_domain_join(struct softpmi_share *share, u32 interval_ns);
void softpmi_domain_leave(struct softpmi_share *share);

#endif /* SOFTPMI_DOMAIN_H */
