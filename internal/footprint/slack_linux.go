package footprint

import (
	"syscall"
	"time"
)

// timerSlack is how late the kernel may end a sleep. The runtime's monitor thread naps for 20 µs at
// a time while weir works, and without slack those wake-ups cost a fifth of all its CPU.
const timerSlack = 2 * time.Millisecond

// relaxTimers fails only in a build with cgo, which then merely takes more CPU.
func relaxTimers() {
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
