# SPDX-License-Identifier: GPL-2.0-only
# How the tool and its tests are compiled.

tools_dir := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

CFLAGS ?= -O2 -g
TOOL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(tools_dir) \
	-I$(tools_dir)/../uapi
TOOL_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(if $(WERROR),-Werror)
TOOL_LIBS := -lelf -lzstd -llzma -lz -lsupc++ -lm

ifeq ($(V),1)
Q :=
else
Q := @
endif

# $(call tell,STEP): starts a recipe line, with one short line in its place.
tell = $(Q)$(if $(Q),$(if $(findstring s,$(firstword -$(MAKEFLAGS))),, \
	printf '  %-7s %s\n' $(1) $(patsubst $(OUT)/%,%,$@);)) mkdir -p $(@D);

# $(call remember,TEXT): a recipe that rewrites its target only if TEXT changed,
# so that a change of compiler, flags or file list rebuilds what depends on it.
remember = @mkdir -p $(@D); text='$(subst ','\'',$(1))'; \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$text" >$@

.PHONY: FORCE
.DELETE_ON_ERROR:
