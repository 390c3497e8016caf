# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the targets and the variables.

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
DOCDIR ?= $(PREFIX)/share/doc/softpmi
MANDIR ?= $(PREFIX)/share/man
BASHCOMPDIR ?= $(PREFIX)/share/bash-completion/completions
UDEVDIR ?= $(PREFIX)/lib/udev
DKMSDIR ?= /usr/src
INSTALL_PATH ?= $(DESTDIR)$(PREFIX)/libexec/softpmi/kselftest

running_kdir := /lib/modules/$(shell uname -r)/build
KERNEL_SRC ?= $(running_kdir)
KDIR ?= $(KERNEL_SRC)

MAKEFLAGS += --no-print-directory
out := $(abspath $(BUILD))
version := $(shell sed -n 's/.*SOFTPMI_VERSION "\(.*\)"/\1/p' tools/cmd/main.h)
kbuild = $(MAKE) -C $(KDIR) $(if $(ARCH),ARCH=$(ARCH)) \
	$(if $(CROSS_COMPILE),CROSS_COMPILE=$(CROSS_COMPILE))
kernel_tree = tree=$$(KERNEL_TREE='$(KERNEL_TREE)' selftests/setup kernel-tree)

no_headers = no kernel headers in $(KDIR). Install them (on Debian: apt-get \
	install linux-headers-$(shell uname -r)), or set KDIR to the kernel's \
	build directory.

.PHONY: all install tools static tools_install module modules_install oracle \
	module_sources workloads unit_tests kselftest kselftest_install demo test \
	test-matrix stress coverage lint bench clean help dkms_install deb man

# The tool is useful alone, so a machine that has no headers for its own kernel
# still gets it. A kernel that was asked for by name must be there.
ifeq ($(KDIR)$(CROSS_COMPILE)$(wildcard $(KDIR)/Makefile),$(running_kdir))
all: tools
install: tools_install
all install:
	@echo "warning: softpmi.ko was left out: $(no_headers)" >&2
else
all: tools module
install: tools_install modules_install
endif

tools:
	@$(MAKE) -C tools OUT=$(out)

static:
	@$(MAKE) -C tools OUT=$(out) static

tools_install: tools
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $(out)/softpmi
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) uapi/*.h
	install -D -m 644 -t $(DESTDIR)$(DOCDIR) README.md
	install -D -m 644 -t $(DESTDIR)$(DOCDIR)/Documentation $(wildcard Documentation/*.*)
	install -D -m 644 -t $(DESTDIR)$(DOCDIR)/Documentation/ABI/testing \
		Documentation/ABI/testing/*
	install -D -m 644 -t $(DESTDIR)$(DOCDIR)/Documentation/examples \
		Documentation/examples/*
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 Documentation/man/*.1
	install -D -m 644 tools/dist/softpmi.bash $(DESTDIR)$(BASHCOMPDIR)/softpmi
	install -D -m 644 -t $(DESTDIR)$(UDEVDIR)/rules.d tools/dist/*.rules

dkms_source = $(DESTDIR)$(DKMSDIR)/softpmi-$(version)
dkms_install:
	install -D -m 644 -t $(dkms_source) Kbuild
	install -D -m 644 -t $(dkms_source)/kmod kmod/*.[ch] kmod/*.mk
	install -D -m 644 -t $(dkms_source)/uapi uapi/softpmi.h
	sed 's/@VERSION@/$(version)/' kmod/dkms.conf.in >$(dkms_source)/dkms.conf

deb:
	@selftests/setup packages tools deb
	@tools/dist/make-deb $(version) $(out)

man: tools
	@Documentation/man/update $(out)/softpmi Documentation/man/*.1

# kbuild writes beside its sources, so it gets a tree of links to them.
module_sources:
	@test -f $(KDIR)/Makefile || { echo "error: $(no_headers)" >&2; exit 1; }
	@mkdir -p $(out)/module
	@find $(out)/module -xtype l -delete
	@find Kbuild kmod uapi selftests/oracle -type f ! -name '.*' ! -name '*.o' \
		! -name '*.ko' ! -name '*.mod*' ! -name '[Mm]odule*.[os]*' | \
	while read -r file; do \
		[ -L $(out)/module/$$file ] || { \
			mkdir -p $$(dirname $(out)/module/$$file) && \
			ln -s $(CURDIR)/$$file $(out)/module/$$file; } || exit; \
	done

module: module_sources
	+$(kbuild) M=$(out)/module modules
	@cp $$(find $(out)/module -name softpmi.ko) $(out)

oracle: module_sources
	+$(kbuild) M=$(out)/module/selftests/oracle modules
	@cp $(out)/module/selftests/oracle/oracle_pmu.ko $(out)

modules_install: module
	+$(kbuild) M=$(out)/module $(if $(DESTDIR),INSTALL_MOD_PATH=$(abspath $(DESTDIR))) \
		modules_install
ifeq ($(DESTDIR)$(INSTALL_MOD_PATH)$(MODLIB)$(CROSS_COMPILE),)
	@# kbuild leaves this out where the headers come without System.map.
	PATH=$$PATH:/sbin:/usr/sbin depmod -a \
		$$(cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h)
endif

workloads:
	@$(MAKE) -C selftests OUT=$(out) workloads

sanitized := OUT=$(out)/sanitized \
	CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
unit_tests:
	@$(MAKE) -C tools $(sanitized) lib
	@$(kernel_tree) && $(MAKE) -C selftests $(sanitized) KERNEL_TREE=$$tree \
		$(or $(UNITS:%=$(out)/sanitized/selftests/%),unit)

kselftest: tools
	@$(kernel_tree) && $(MAKE) -C selftests OUT=$(out) KERNEL_TREE=$$tree collection

kselftest_install: tools
	@$(kernel_tree) && $(MAKE) -C selftests OUT=$(out) KERNEL_TREE=$$tree \
		INSTALL_PATH=$(abspath $(INSTALL_PATH)) install

demo:
	@BUILD=$(out) selftests/demo

# Where both are asked for, the guests' tests run once: in the matrix.
test:
	@BUILD=$(out) selftests/run \
		$(or $(TESTS),$(if $(filter test-matrix,$(MAKECMDGOALS)),host unit))

test-matrix:
	@BUILD=$(out) selftests/matrix $(BOARDS)

stress:
	@BUILD=$(out) selftests/run --board arm64-debug --verbose stress

coverage:
	@BUILD=$(out) selftests/run --board arm64-debug kmod tool stress
	@BUILD=$(out) selftests/coverage

lint:
	@BUILD=$(out) .ci/lint $(FILES)

bench:
	@BUILD=$(out) selftests/bench/run $(BENCHES)

clean:
	$(RM) -r $(out)
	@selftests/setup clean

define help_text
Build and install
  all                the tool and the module (the default)
  tools              $(BUILD)/softpmi
  static             $(BUILD)/softpmi-static, which needs no libraries
  module             $(BUILD)/softpmi.ko
  install            the tool, its headers, the manual and the module
  tools_install      all that but the module
  modules_install    the module alone
  dkms_install       the module's source, for DKMS to build
  deb                $(BUILD)/*.deb, the tool and the DKMS package; installs debhelper
  clean              remove what was built; downloads stay cached

Try and check, on emulated boards; these install what they need
  demo               profile a real program on a board that has no PMI
  test               all tests, or those named: TESTS='unit kmod/sampling'
  test-matrix        the module on every board, or on some: BOARDS='riscv64'
  stress             the stress suite on a debug kernel; see STRESS_SECONDS
  coverage           the lines of the module that the tests reach
  lint               style and static checks, or on some files: FILES='...'
  bench              accuracy, cost and speed against their targets
  man                bring the man pages in line with --help

Test on a real board
  oracle             $(BUILD)/oracle_pmu.ko, the counter that the tests drive
  kselftest_install  the kselftest collection, into INSTALL_PATH

Variables
  KDIR, KERNEL_SRC     the kernel's build directory ($(KDIR))
  ARCH, CROSS_COMPILE  as for the kernel
  PREFIX, DESTDIR      where to install ($(PREFIX))
  BUILD                where to build ($(BUILD))
  V=1                  show the commands
  CC, CPPFLAGS, CFLAGS and LDFLAGS apply to the tool.
endef

help:
	@$(info $(help_text)):
