//go:build !linux

package server

import "time"

const canPoll = false

func readable(uintptr, time.Duration) bool { return true }
