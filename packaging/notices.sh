#!/bin/sh
# Prints the licences of everything linked into weir. Its arguments and environment are go list's.
set -eu
export LC_ALL=C
cache=$(go env GOMODCACHE)

licences() {
	find "$1" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'e[dp]l-v*' \) ! -name '*.go'
}
section() {
	printf '\n\n======== %s ========\n\n' "$1"
	cat "$2"
}

packages=$(go list -deps -f '{{if and .Module (not .Module.Main)}}{{.Module.Dir}}{{"\n"}}{{.Dir}}{{end}}' "$@" ./cmd/weir | sort -u)
echo 'weir contains the following software, under these terms.'
section 'The Go runtime and standard library' "$(go env GOROOT)/LICENSE"
echo "$packages" | while read -r dir; do
	found=$(licences "$dir" | sort)
	if [ -n "$found" ]; then
		echo "$found" | while read -r file; do section "${file#"$cache"/}" "$file"; done
	elif echo "$dir" | grep -q '@[^/]*$'; then
		echo "notices.sh: $dir has no licence file" >&2
		exit 1
	fi
done
