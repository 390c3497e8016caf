# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
#
# For shell tests that run on a board. Needs ktap.sh.

# module_load NAME...: from $SOFTPMI_MODULES, or else from where it is installed.
module_load() {
	for module; do
		[ ! -d "/sys/module/$module" ] || continue
		if [ -e "${SOFTPMI_MODULES:-/modules}/$module.ko" ]; then
			insmod "${SOFTPMI_MODULES:-/modules}/$module.ko"
		else
			modprobe "$module" || skip "$module.ko is not installed"
		fi
	done
}

# module_unload NAME...: waits a little, because the kernel drops the events of
# an exiting task after its parent has seen it exit.
module_unload() {
	for module; do
		tries=50
		while [ -d "/sys/module/$module" ] && ! rmmod "$module"; do
			tries=$((tries - 1))
			[ $tries -gt 0 ] || fail "$module does not unload"
			sleep 0.1
		done
	done
}

# as_user 'COMMAND': runs it as an ordinary user.
as_user() {
	su -s /bin/sh nobody -c "PATH='$PATH'; $1"
}
