#!/usr/bin/env bash
# Runs the -short tests of Go packages on an emulated processor with AVX-512.
#
#     internal/simd/emulate.sh ./internal/simd ./nn
#
# It boots Linux in Bochs, with the test binaries in the initial RAM disk. On
# Debian it needs: bochs bochs-term bochsbios vgabios isolinux syslinux-common
# xorriso cpio busybox-static.
#
# KERNEL      an x86-64 vmlinuz; by default Debian's, fetched with apt-get download
# RUN         a pattern for -test.run
# TIME_LIMIT  seconds before the emulator is stopped; 1800 by default
set -euo pipefail

if [ $# -eq 0 ]; then
	echo "usage: $0 PACKAGE..." >&2
	exit 2
fi
for tool in go bochs xorriso cpio busybox; do
	command -v "$tool" >/dev/null || { echo "$0 needs $tool" >&2; exit 2; }
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{disc,root/{dev,proc,tmp,tests}}

go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Dir}}{{end}}' "$@" | while read -r package dir; do
	target=$work/root/tests/${package//\//_}
	CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -c -ldflags=-s -o "$target/test" "$package"
	if [ -d "$dir/testdata" ]; then cp -r "$dir/testdata" "$target"; fi
done

if [ -n "${KERNEL:-}" ]; then
	cp "$KERNEL" "$work/disc/vmlinuz"
else
	image=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')
	(cd "$work" && apt-get download -qq "$image")
	dpkg-deb --fsys-tarfile "$work"/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/disc/vmlinuz"
fi

cd "$work"
cp "$(command -v busybox)" root/
printf %s "${RUN:-.}" >root/pattern
cat >root/init <<'END'
#!/busybox sh
/busybox mount -t proc proc /proc
/busybox mount -t devtmpfs dev /dev
/busybox ip link set lo up
verdict=PASS
/busybox grep -q avx512f /proc/cpuinfo || verdict="FAIL: the kernel did not enable AVX-512"
for package in /tests/*; do
	echo "emulated: ${package#/tests/}"
	cd "$package" && ./test -test.short -test.v -test.run "$(/busybox cat /pattern)" || verdict=FAIL
done
echo "emulated: $verdict"
/busybox sleep 1
/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >disc/initrd

# Bochs reports a wrong size for the compact XSAVE area, and Linux would turn
# off AVX on seeing it, so the features that use that area are hidden.
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/
cat >disc/isolinux.cfg <<'END'
default vmlinuz initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests clearcpuid=xsaves,xsavec,pku
END
xorriso -as mkisofs -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc 2>/dev/null

cat >bochsrc <<'END'
cpu: model=corei7_skylake_x, ips=200000000
megs: 1024
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console
display_library: term
speaker: enabled=0
sound: driver=dummy
clock: sync=none
log: bochs.log
END
echo continue >debugger
touch console bochs.log
TERM=vt100 timeout --foreground -s KILL "${TIME_LIMIT:-1800}" nice bochs -q -f bochsrc -rc debugger </dev/null >>bochs.log 2>&1 || true

tr -d '\r' <console | grep -v '^=== ' || tail -n 20 bochs.log
grep -q '^emulated: PASS' console
