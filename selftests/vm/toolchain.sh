# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
#
# Cross compilers of a newer Debian than the host's, for the kernels and
# libraries that need them. They are unpacked, not installed, and run through
# their own suite's loader, so they need neither root nor a chroot. Part of
# image.sh.

# toolchain_adopt DIR...: has each dynamic program there use the toolchain's C
# library. The directories are relative to the cache entry being filled.
toolchain_adopt() {
	libraries=$toolchain_dir/usr/lib/$(uname -m)-linux-gnu
	loader=$(cd "$libraries" 2>/dev/null || cd "usr/lib/${libraries##*/}" &&
		echo ld-linux*)
	find "$@" -type f -perm -u+x ! -name '*.so*' | while read -r file; do
		head -c 2048 "$file" | grep -qa /ld-linux || continue
		mv "$file" "$file.real"
		cat >"$file" <<-EOF
			#!/bin/sh
			exec '$libraries/$loader' --library-path '$libraries' \\
				--argv0 "\$0" '$entry/$file.real' "\$@"
		EOF
		chmod +x "$file"
	done
}

toolchain_fetch() {
	say "fetching $toolchain's compiler for $debian_arch"
	host_arch=$(dpkg --print-architecture)
	# shellcheck disable=SC2046 # a list of names
	closure=$(debian_closure "$toolchain" "$host_arch" libelf1t64 \
		$(packages_compiler "$triplet"))
	# The sanitizers' libraries are large, and no guest has them.
	closure=$(echo "$closure" | grep -Ev '^lib(a|hwa|l|t|ub)san')
	debian_unpack "$toolchain" "$host_arch" "$(echo "$closure" | xargs)" \
		--exclude=./usr/share --exclude='*/lto1' --exclude='*lto-dump*'
	toolchain_adopt usr/bin usr/libexec
	# Linker scripts name their libraries by absolute paths.
	grep -rlI --include='lib*.so' --include='lib*.a' " /usr/$triplet/" usr |
		xargs -r sed -i "s, /usr/$triplet/, $entry/usr/$triplet/,g"
}

# Sets cross, the prefix of the compiler for the board's kernel; and user_cross,
# that for its programs.
toolchain_get() {
	cross=$triplet- user_cross=$triplet-
	[ -n "$toolchain" ] || return 0
	toolchain_dir=$cache/toolchains/$toolchain-$triplet
	cache_fill "$toolchain_dir" toolchain_fetch
	cross=$toolchain_dir/usr/bin/$cross
	# shellcheck disable=SC2034 # for image.sh
	[ "$user_suite" != "$toolchain" ] || user_cross=$cross
}
