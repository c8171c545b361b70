#!/bin/sh
# Unpacks Debian's packages of the programs that the tests need, and that are not
# installed, under .tools/. It needs no root, installs nothing and starts no service.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
root=$tools/root
PATH=$PATH:/usr/sbin:$tools/bin

# program, its path in the package, packages
wanted='
mosquitto usr/sbin/mosquitto mosquitto
influxd usr/bin/influxd influxdb
redis-server usr/bin/redis-server redis-server
victoria-metrics usr/bin/victoria-metrics victoria-metrics
prometheus usr/bin/prometheus prometheus
promtool usr/bin/promtool prometheus promtool
chromium usr/lib/chromium/chromium chromium fonts-dejavu-core
'
missing=$(echo "$wanted" | while read -r program rest; do
	[ -z "$program" ] || command -v "$program" >/dev/null || echo "$program $rest"
done)
[ -n "$missing" ] || exit 0

names=$(echo "$missing" | cut -d' ' -f1 | xargs)
if ! command -v apt-get >/dev/null; then
	echo "The tests need these programs on PATH: $names" >&2
	exit 1
fi
echo "Unpacking under $tools: $names" >&2

apt=$tools/apt
mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$root" "$tools/bin"
private() {
	command=$1
	shift
	"$command" -qq -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" -o Dir::Cache::Archives="$apt/archives" \
		-o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@"
}
private apt-get update

# Only newer releases of Debian have promtool as a package of its own.
packages=$(echo "$missing" | cut -d' ' -f3- | xargs -n1 | sort -u | while read -r package; do
	[ -z "$(private apt-cache search --names-only "^$package\$")" ] || echo "$package"
done)
# shellcheck disable=SC2086 # one word for each package
private apt-get install --yes --download-only --reinstall --no-install-recommends $packages
for deb in "$apt"/archives/*.deb; do
	dpkg-deb --extract "$deb" "$root"
done
rm -rf "$apt"

cat >"$root/fonts.conf" <<'END'
<fontconfig><dir prefix="relative">usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>
END

# Each wrapper finds the unpacked libraries, wherever the tree is moved to.
echo "$missing" | while read -r program path _; do
	[ -x "$root/$path" ] || {
		echo "This system's packages have no $program; install it, and put it on PATH." >&2
		exit 1
	}
	cat >"$tools/bin/$program" <<END
#!/bin/sh
root=\$(cd "\$(dirname "\$0")/../root" && pwd)
for dir in "\$root"/lib/*-linux-* "\$root"/usr/lib/*-linux-* "\$root"/usr/lib/*-linux-*/pulseaudio; do
	LD_LIBRARY_PATH=\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}\$dir
done
export LD_LIBRARY_PATH FONTCONFIG_FILE="\$root/fonts.conf"
exec "\$root/$path" "\$@"
END
	chmod +x "$tools/bin/$program"
done
