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
