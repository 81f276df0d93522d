package plan

import (
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// shardsPerHistoryShare is the number of shards for which a task gets one more share of the budget.
	shardsPerHistoryShare = 32
	// dailyCountsBytes is the part of a task's share that 30 days of daily counts take.
	dailyCountsBytes = 700
)

// CountExtraHistoryShares returns how many shares of the fleet's history budget a task gets beyond its first.
func CountExtraHistoryShares(settings *config.Settings) int {
	if settings == nil {
		return 0
	}
	return settings.Shards / shardsPerHistoryShare
}

// computeHistoryByteLimit returns the bytes that a task's history entries may take, or zero for no limit.
// A replica that lacks the task's settings leaves the limit to the next step of one that has them.
func computeHistoryByteLimit(fleet *Fleet, settings *config.Settings) int {
	if fleet.Format < record.Format2 || fleet.HistoryShareBytes == 0 || settings == nil {
		return 0
	}
	return max(1, fleet.HistoryShareBytes*(1+CountExtraHistoryShares(settings))-dailyCountsBytes)
}
