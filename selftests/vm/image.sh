# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
#
# The parts of a guest: Debian's kernel and root file system, and this checkout
# built for them. Needs host.sh and debian.sh.

# The guest's channels to the host, in load order. A kernel has only those that
# it has not built in.
image_drivers='virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev
virtio_pci virtio_console'

# Prints the names of the boards.
image_boards() {
	(cd "$top/selftests/vm/boards" && echo *)
}

# image_board NAME: reads a board's description.
image_board() {
	board=$1
	# shellcheck source=selftests/vm/boards/arm64
	. "$top/selftests/vm/boards/$board"
	# Programs are built against the C library of the host's cross compiler,
	# so the guest's must be as new.
	user_suite=$(debian_host_suite)
	user_suite=${user_suite:-$suite}
	builds=$(cache_builds)
}

# Prints what the host needs for the board.
image_host_packages() {
	echo "$(packages_of fetch vm) $qemu_package $(packages_compiler "$triplet")"
}

# Prints an initramfs of the working directory.
image_pack() {
	find . -print0 | cpio --quiet -0 -o -H newc -R 0:0
}

image_kernel_fetch() {
	image=$(debian_depends "$suite" "$debian_arch" "linux-image-$kernel" linux-image-)
	release=${image#linux-image-}
	say "fetching Linux $release"
	headers=linux-headers-$release
	common=$(debian_depends "$suite" "$debian_arch" "$headers" linux-headers-)
	kbuild=$(debian_depends "$suite" "$debian_arch" "$headers" linux-kbuild-)
	debian_unpack "$suite" "$debian_arch" "$headers $common"
	debian_unpack "$suite" "$(dpkg --print-architecture)" "$kbuild"
	debian_unpack "$suite" "$debian_arch" "$image" --wildcards \
		'./boot/vmlinu*' '*/drivers/virtio/*' '*/drivers/char/*'

	mv boot/vmlinu* vmlinuz
	ln -s "usr/src/$headers" build
	printf 'include $(dir $(realpath $(lastword $(MAKEFILE_LIST))))../%s/Makefile\n' \
		"$common" >build/Makefile
	# Debian's choice of compiler is for its own suite; and without vmlinux,
	# kbuild needs no pahole.
	sed -i '/^CC *=/d' build/.kernelvariables
	rm -f build/vmlinux

	mkdir -p root/drivers
	n=10
	for driver in $image_drivers; do
		file=$(find . -path "*/kernel/drivers/*/$driver.ko*")
		[ -z "$file" ] || xz -dcf "$file" >"root/drivers/$n-$driver.ko"
		n=$((n + 1))
	done
	(cd root && image_pack) >drivers.cpio
	rm -rf root boot lib usr/lib/modules usr/share
}

# Sets kernel_dir, which holds vmlinuz, drivers.cpio and build/, a KDIR.
image_kernel() {
	kernel_dir=$cache/kernels/$suite-$kernel
	cache_fill "$kernel_dir" image_kernel_fetch
}

image_root_fetch() {
	say "fetching $* for $debian_arch"
	closure=$(debian_closure "$user_suite" "$debian_arch" "$@")
	mkdir root
	cd root || return
	for dir in bin sbin lib lib64; do
		mkdir -p "usr/$dir"
		ln -s "usr/$dir" "$dir"
	done
	# Every byte is unpacked by an emulated CPU at each boot.
	debian_unpack "$user_suite" "$debian_arch" "$closure" \
		--exclude=./usr/share/doc --exclude=./usr/share/man \
		--exclude=./usr/share/locale --exclude=./usr/share/info \
		--exclude='./usr/lib/*/gconv' --exclude='./usr/lib/*/perl' \
		--exclude=./usr/share/perl
	image_pack >../root.cpio
	cd .. && rm -r root
}

# image_root [PACKAGE...]: sets root_dir, which holds root.cpio.
image_root() {
	# shellcheck disable=SC2046 # a list of names
	set -- $(printf '%s\n' $(packages_of guest) "$@" | sort -u)
	root_dir=$cache/roots/$user_suite-$debian_arch-$(echo "$@" | digest)
	cache_fill "$root_dir" image_root_fetch "$@"
}

image_sysroot_fetch() {
	say "fetching $* for $debian_arch"
	debian_unpack "$user_suite" "$debian_arch" "$*"
	# Linked from their archives, so that the guest need not have them.
	find . -name '*.so' -delete
}

# Sets cross_cppflags and cross_ldflags, which find the guest's libraries.
image_sysroot() {
	# shellcheck disable=SC2046 # a list of names
	set -- $(packages_of sysroot)
	sysroot=$cache/sysroots/$user_suite-$debian_arch-$(echo "$@" | digest)
	cache_fill "$sysroot" image_sysroot_fetch "$@"
	cross_cppflags="-isystem $sysroot/usr/include -isystem $sysroot/usr/include/$triplet"
	cross_ldflags=-L$sysroot/usr/lib/$triplet
}

# Runs make in the checkout for the board, whatever a make above was told.
image_make() {
	env -i PATH="$PATH" TMPDIR="${TMPDIR:-/tmp}" make -s -C "$top" \
		-j"$(nproc)" ARCH="$kernel_arch" CROSS_COMPILE="$triplet-" "$@"
}

image_modules_build() {
	quietly image_make BUILD="$1" KDIR="$kernel_dir/build" module oracle ||
		die "the modules do not build for $board"
	mkdir modules
	find "$1/module" -name '*.ko' -exec cp -t modules {} +
	"$triplet-strip" --strip-debug modules/*.ko
}

image_programs_build() {
	quietly image_make BUILD="$1" CPPFLAGS="$cross_cppflags" \
		LDFLAGS="$cross_ldflags" KERNEL_TREE="$KERNEL_TREE" \
		DESTDIR="$PWD" PREFIX=/usr INSTALL_PATH="$PWD/kselftest" \
		tools_install kselftest_install ||
		die "the tool and its tests do not build for $debian_arch"
}

image_update_locked() {
	out=$1 step=$2 inputs=$3
	shift 3
	# Asking make costs seconds even when it has nothing to do.
	stamp=$(cd "$top" && { echo "$inputs" &&
		find Makefile selftests/vm/image.sh "$@" -type f -exec cksum {} + |
		sort; } | digest)
	[ "$stamp" != "$(cat "$out/stamp" 2>/dev/null)" ] || return 0
	say "building ${out##*/}"
	rm -rf "$out/stamp" "$out/root"
	mkdir -p "$out/root"
	cd "$out/root" || return
	"$step" "$out"
	image_pack >../root.cpio.part
	# A rename, for a run that is reading the old one.
	mv ../root.cpio.part ../root.cpio
	echo "$stamp" >../stamp
}

# image_update DIR STEP INPUTS SOURCE...: has STEP install a build into its
# working directory and packs that as DIR/root.cpio, unless the SOURCEs and the
# text INPUTS are as they were last time.
image_update() {
	cache_lock "$1" image_update_locked "$@"
}

# Sets modules_dir, which holds root.cpio.
image_modules() {
	image_kernel
	modules_dir=$builds/modules-$board
	image_update "$modules_dir" image_modules_build \
		"$(realpath "$kernel_dir/build")" Kbuild kmod uapi selftests/oracle
}

# Sets programs_dir, which holds root.cpio.
image_programs() {
	debian_kselftest
	image_sysroot
	programs_dir=$builds/programs-$debian_arch
	image_update "$programs_dir" image_programs_build \
		"$sysroot $KERNEL_TREE" tools uapi selftests Documentation
}
