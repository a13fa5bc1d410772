#!/usr/bin/env bash
# Fails if a program written against the released Go API would no longer compile.
#
# usage: packaging/apidiff.sh [COMMIT]
set -euo pipefail

released=${1:-5cb066a}
tool=golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f

cd "$(dirname "$0")/.."
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GOBIN=$work go install "$tool"
mkdir "$work/released"
git archive "$released" | tar -x -C "$work/released"
(cd "$work/released" && "$work/apidiff" -m -w "$work/released.api" "$module")
"$work/apidiff" -m -w "$work/present.api" "$module"
if ! "$work/apidiff" -m -incompatible "$work/released.api" "$work/present.api" >"$work/changes" 2>"$work/log"; then
	cat "$work/log" >&2
	exit 1
fi

# pcaps/lab exported nothing.
if grep -Fxv -- "- package $module/pcaps/lab: removed" "$work/changes"; then
	echo "apidiff: the changes above break programs written against $released" >&2
	exit 1
fi
echo "apidiff: compatible with $released"
