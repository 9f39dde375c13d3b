package server

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const canPoll = true

// readable waits, for at most the limit, until a read of the socket would return at once. It takes nothing.
//
// The call is raw, since Go would otherwise hand the thread's work to another. Go can still preempt it by a signal.
func readable(descriptor uintptr, limit time.Duration) bool {
	socket, left := unix.PollFd{Fd: int32(descriptor), Events: unix.POLLIN}, unix.NsecToTimespec(int64(limit))
	ready, _, failure := unix.RawSyscall6(unix.SYS_PPOLL,
		uintptr(unsafe.Pointer(&socket)), 1, uintptr(unsafe.Pointer(&left)), 0, 0, 0)
	return failure == 0 && ready > 0
}

// pending tells whether a read of the socket would return at once, even if that is muted. It takes nothing.
func pending(descriptor uintptr) bool {
	var first byte
	_, _, failure := unix.RawSyscall6(unix.SYS_RECVFROM,
		descriptor, uintptr(unsafe.Pointer(&first)), 1, unix.MSG_PEEK|unix.MSG_DONTWAIT, 0, 0)
	return failure != unix.EAGAIN
}

// take reads what has arrived, and returns its length. That is 0 or less if there is nothing, for whatever reason.
func take(descriptor uintptr, buffer []byte) int {
	count, _ := unix.Read(int(descriptor), buffer) // after a failure, the next read meets the end of the stream
	return count
}

// setMuted sets how many bytes must arrive to wake a reader. The stream's end always does.
func setMuted(descriptor uintptr, muted bool) {
	bytes := 1
	if muted {
		bytes = 32 << 10 // within the buffer that a socket starts with
	}
	_ = unix.SetsockoptInt(int(descriptor), unix.SOL_SOCKET, unix.SO_RCVLOWAT, bytes) // without it, only speed is lost
}
