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
(
	cd "$work/released"
	"$work/apidiff" -m -w "$work/released.api" "$module"
	"$work/apidiff" -w "$work/rules.api" "$module/flows/rules"
)
"$work/apidiff" -m -w "$work/present.api" "$module"
if ! "$work/apidiff" -m -incompatible "$work/released.api" "$work/present.api" >"$work/changes" 2>"$work/log"; then
	cat "$work/log" >&2
	exit 1
fi

# rules.Rule is now an alias of check.Rule. apidiff does not follow an alias into another package,
# so it takes that for a new type. Its fields and methods are compared here instead.
"$work/apidiff" -incompatible "$work/rules.api" "$module/flows/check" >>"$work/changes"

# pcaps/lab exported nothing. All and Lookup stay in rules, and so are not in check.
cat >"$work/harmless" <<END
- package $module/pcaps/lab: removed
- ./flows/rules.All: changed from func() []*Rule to func() []*Rule
- ./flows/rules.Lookup: changed from func(string) *Rule to func(string) *Rule
- ./flows/rules.Rule: changed from Rule to $module/flows/check.Rule
- All: removed
- Lookup: removed
END
if grep -Fxvf "$work/harmless" "$work/changes"; then
	echo "apidiff: the changes above break programs written against $released" >&2
	exit 1
fi
echo "apidiff: compatible with $released"
