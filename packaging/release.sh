#!/bin/bash
# Builds archives, packages and checksums in $DIST. The same source, Go and settings give the same bytes.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
export LC_ALL=C TZ=UTC CGO_ENABLED=0

: "${NFPM:?run this through make release}"
: "${DIST:=dist}"
: "${TARGETS:=amd64 arm64 armv7 armv6 riscv64 mipsle}"
: "${FLAVOURS:=slim full}"
: "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct)}"
: "${MAINTAINER:=$(git log -1 --format='%an <%ae>')}"
export SOURCE_DATE_EPOCH MAINTAINER
if [ -z "${VERSION:-}" ]; then
	VERSION=$(awk '/^## /{print $2; exit}' CHANGELOG.md)
	# Anything but the tagged commit sorts before the release, and after earlier commits.
	if [ "$(git describe --tags --exact-match --dirty 2>/dev/null)" != "v$VERSION" ]; then
		VERSION+=\~$(date -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).$(git describe --always --abbrev=8 --exclude='*' --dirty=.dirty)
	fi
fi

# Sets the toolchain's variables, and the architecture's names in Debian and RPM. Raspberry Pi OS calls ARMv6 armhf too.
# shellcheck disable=SC2034 # deb and rpm are read as ${!format}
choose() {
	case $1 in
	amd64) target=(GOARCH=amd64 GOAMD64=v1) deb=amd64 rpm=x86_64 ;;
	arm64) target=(GOARCH=arm64 GOARM64=v8.0) deb=arm64 rpm=aarch64 ;;
	armv7) target=(GOARCH=arm GOARM=7) deb=armhf rpm=armv7hl ;;
	armv6) target=(GOARCH=arm GOARM=6) deb=armhf rpm= ;;
	riscv64) target=(GOARCH=riscv64) deb=riscv64 rpm=riscv64 ;;
	mipsle) target=(GOARCH=mipsle GOMIPS=softfloat) deb=mipsel rpm= ;;
	*) echo "release.sh: unknown target $1" >&2 && exit 2 ;;
	esac
	target+=(GOOS=linux)
}

mkdir -p "$DIST"
dist=$(cd "$DIST" && pwd)
rm -f "$dist"/weir*_*.{tar.gz,deb,rpm} "$dist/SHA256SUMS"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

common=$work/common extra=$work/extra
mkdir -p "$common"/{completions,examples} "$extra"
cp -r LICENSE ./*.md docs packaging/systemd/weir.service "$common"
cp -r packaging/{weir.yaml,mosquitto.conf,grafana,prometheus,openwrt} configs/examples/*.yaml "$common/examples"
cp -r packaging/{deb,rpm,adduser.sh,nfpm.yaml} "$extra"
go build -trimpath -buildvcs=false -ldflags "-X weir/internal/buildinfo.release=$VERSION" -o "$work/weir" ./cmd/weir
"$work/weir" manual --date "$(date -d "@$SOURCE_DATE_EPOCH" +%F)" >"$common/weir.1"
gzip -9n <"$common/weir.1" >"$extra/weir.1.gz"
for shell in bash zsh fish; do
	"$work/weir" completion $shell >"$common/completions/weir.$shell"
done
chmod -R u=rwX,go=rX "$common" "$extra"

# Both flavours are the package weir, so that one replaces the other and keeps its config.
for flavour in $FLAVOURS; do
	case $flavour in
	slim) name=weir tags='' version=$VERSION ;;
	full) name=weir-full tags=full version=$VERSION+full ;;
	*) echo "release.sh: unknown flavour $flavour" >&2 && exit 2 ;;
	esac
	printf 'weir (%s) stable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
		"$version" "$MAINTAINER" "$(date -R -d "@$SOURCE_DATE_EPOCH")" | gzip -9n >"$extra/changelog.gz"
	for arch in $TARGETS; do
		choose "$arch"
		base=${name}_${VERSION}_$arch
		echo "$base" >&2
		cp -r "$common" "$work/$base"
		env "${target[@]}" go build -trimpath -buildvcs=false -tags "$tags" \
			-ldflags "-s -w -X weir/internal/buildinfo.release=$VERSION" -o "$work/$base/weir" ./cmd/weir
		env "${target[@]}" sh packaging/notices.sh -tags "$tags" >"$work/$base/NOTICES"
		find "$work" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
		tar -C "$work" --sort=name --format=gnu --owner=0 --group=0 --numeric-owner -c "$base" | gzip -n >"$dist/$base.tar.gz"
		for format in deb rpm; do
			[ -z "${!format}" ] || (cd "$work/$base" && PACKAGE_ARCH=${!format} PACKAGE_VERSION=$version \
				"$NFPM" package --config ../extra/nfpm.yaml --packager $format --target "$dist/$base.$format" >/dev/null)
		done
		rm -r "${work:?}/$base"
	done
done
cd "$dist"
sha256sum weir*_* >SHA256SUMS
