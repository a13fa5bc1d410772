# shellcheck shell=dash
# To be sourced in a guest: runs systemd with madcap.service as its only unit, in a PID namespace.
with_host_usr mkdir -p /etc/default /etc/systemd/system/madcap.service.d /var/lib /var/tmp
cp /share/madcap.service /host/etc/systemd/system/
echo 'MADCAP_FLAGS=--tap kernel --metrics 9791' >/host/etc/default/madcap
: >/host/etc/machine-id

# /usr is read-only, so the program lies elsewhere. There is no journal, and nothing else is to start.
cp /usr/bin/madcap /host/madcap
cat >/host/etc/systemd/system/madcap.service.d/lab.conf <<'END'
[Unit]
DefaultDependencies=no
[Service]
ExecStart=
ExecStart=/madcap live $MADCAP_FLAGS
StandardOutput=append:/madcap.out
TimeoutStartSec=infinity
END
for unit in network-online.target sysinit.target systemd-tmpfiles-setup.service systemd-remount-fs.service systemd-journald.socket; do
	ln -s /dev/null /host/etc/systemd/system/$unit
done
for folder in system-generators system-environment-generators; do mount -t tmpfs none /host/usr/lib/systemd/$folder; done
mount -t cgroup2 none /host/sys/fs/cgroup

# systemd needs a root that is a mount of its own.
exec unshare -mpf sh -c 'cd /host && mount -t proc proc proc && mount --move . / &&
	exec chroot . env container=lab /lib/systemd/systemd --unit=madcap.service --log-target=kmsg'
