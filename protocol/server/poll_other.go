//go:build !linux

package server

import "time"

// canPoll is false, and so nothing calls the functions below.
const canPoll = false

func readable(uintptr, time.Duration) bool { return true }
func pending(uintptr) bool                 { return true }
func take(uintptr, []byte) int             { return 0 }
func setMuted(uintptr, bool)               {}
