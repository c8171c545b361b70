#!/bin/sh
# Runs before a package is unpacked, because its files belong to this user and group.
set -e
getent group weir >/dev/null || groupadd --system weir
getent passwd weir >/dev/null ||
	useradd --system --gid weir --home-dir /var/lib/weir --no-create-home --shell /usr/sbin/nologin weir
