# SPDX-License-Identifier: GPL-2.0-only

obj-m := softpmi.o
softpmi-y := $(addprefix kmod/, main.o calibrate.o catalog.o clock.o clockdev.o \
	control.o counter.o domain.o event.o ledger.o limit.o names.o owner.o \
	pmu.o request.o residue.o sample.o sampler.o source.o sysfs.o takeover.o \
	tick.o wake.o)

include $(src)/kmod/features.mk
