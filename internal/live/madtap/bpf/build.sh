#!/usr/bin/env bash
# Compiles the tap for both byte orders. With --check it fails if the committed objects differ.
# It needs Debian 12's clang-14, llvm-14 and libbpf-dev: other versions give other bytes.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for target in bpfel bpfeb; do
	clang-14 -target $target -mcpu=v1 -O2 -g -Wall -Werror -fno-ident -fdebug-compilation-dir=. -c tap.c -o "$work/$target.o"
	llvm-strip-14 --strip-debug "$work/$target.o"
	if [[ ${1:-} == --check ]]; then
		cmp "$work/$target.o" $target.o
	else
		cp "$work/$target.o" .
	fi
done
