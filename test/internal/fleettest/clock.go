package fleettest

import "time"

// NextSecond returns the next whole second.
func NextSecond() time.Time { return time.Now().Truncate(time.Second).Add(time.Second) }

// SleepUntilPhase sleeps until the next moment that is phase past a whole second, and returns that second.
func SleepUntilPhase(phase time.Duration) time.Time {
	second := time.Now().Add(-phase).Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(second.Add(phase)))
	return second
}
