#!/bin/sh
# Boots systemd from the Debian in $1, in namespaces of its own. Its changes go to memory, mounted on the
# empty directory $2, and it sees no other file of this machine's. It starts journald and nothing else.
set -eu
debian=$1 scratch=$2
root=$scratch/root

case ${3:-cgroup} in
cgroup)
	mount -t tmpfs tmpfs "$scratch"
	mkdir "$scratch/cgroup" "$scratch/upper" "$scratch/work" "$root"
	mount -t cgroup2 cgroup2 "$scratch/cgroup"
	group=$scratch/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/weir-check-$$
	mkdir "$group"
	trap 'find "$group" -depth -type d -delete' EXIT
	# shellcheck disable=SC2016
	setpriv --pdeathsig KILL sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" \
		unshare --pid --fork --kill-child --mount --uts --ipc --cgroup sh "$0" "$debian" "$scratch" init
	;;
init)
	mount -t overlay overlay -o "lowerdir=$debian,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
	cd "$root"
	read -r outer_pid _ </proc/self/stat
	mount -t proc proc proc
	mount --bind -o ro proc/sys proc/sys
	mount -t sysfs -o ro sysfs sys
	mount -t cgroup2 cgroup2 sys/fs/cgroup
	mount -t tmpfs -o mode=755 tmpfs run
	mount -t tmpfs -o mode=755 tmpfs dev
	cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev/
	mkdir dev/pts dev/shm old
	mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
	ln -s pts/ptmx dev/ptmx

	rm -rf usr/share/zoneinfo usr/lib/systemd/system-generators etc/systemd/system/*
	find usr/lib/systemd/system -mindepth 1 -maxdepth 1 ! -name systemd-journald.service ! -name systemd-journald.socket -exec rm -r {} +
	for target in sysinit basic multi-user; do
		printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n' >usr/lib/systemd/system/$target.target
	done
	printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' >etc/systemd/journald.conf

	pivot_root . old
	umount --lazy /old
	mount --make-rshared /
	echo "init is $outer_pid"
	exec env -i container=other /usr/lib/systemd/systemd --unit=multi-user.target
	;;
esac
