package main

// A mutation removes one safeguard from the code, after which the simulation must report a violation of invariant.
type mutation struct {
	name, invariant string
	scenario        string // that detects it soonest, or "" for the usual mix
	edits           []edit
}

// An edit replaces a text that occurs exactly once in a file.
type edit struct{ file, original, replacement string }

var mutations = []mutation{
	// A tick starts at most once, and runs do not overlap.
	{"compare-and-swap", "once", "", []edit{
		{"lock/lua/swap.lua", "if actual ~= expected or", "if false or"},
	}},
	{"staged-is-invisible", "early-claim", "staging", []edit{
		{"lock/lua/staged.lua", "if not (id and stagedIndex[id]) then", "if true then"},
	}},
	{"unstarted-claim", "history", "", []edit{
		{"internal/plan/results.go", "slices.Contains(p.task.UnstartedTokens, j.FencingToken)", "slices.Contains(p.task.UnstartedTokens, 0)"},
	}},
	{"claim-holder", "history", "", []edit{
		{"internal/plan/results.go", "j.State != record.Claimed || j.Holder != p.fleet.ReplicaID", "j.State != record.Claimed"},
	}},
	{"data-loss-detection", "once", "", []edit{
		{"lock/lua/prelude.lua", "return callerSequence > (", "return false and callerSequence > ("},
		{"internal/engine/reply.go", "actual.Revision < t.record.Revision", "false"},
	}},
	{"remote-claims", "overlap", "", []edit{
		{"internal/plan/overlap.go", "return earlier.State != record.Requested &&", "return earlier.State != record.Requested && (earlier.Holder == \"\" || earlier.Holder == p.fleet.ReplicaID) &&"},
		{"internal/plan/claims.go", "if p.isBlocked(j, p.Jobs) {", "if false {"},
	}},
	{"grace", "overlap", "partitions", []edit{
		{"internal/plan/reclaim.go", "expiredAt.Add(j.Grace)", "expiredAt"},
	}},
	{"lost-contact", "overlap", "partitions", []edit{
		{"internal/engine/runs.go", "run.execution.Cancel(executor.ErrLostContact) // the grace has run out", "_ = run"},
	}},
	{"cancel-on-stop", "stopped", "", []edit{
		{"internal/engine/lifecycle.go", "run.execution.Cancel(executor.ErrStopped)", "_, _ = run, executor.ErrStopped"},
	}},

	// A pause holds the starts that were requested before it, and only those.
	{"pause-holds-retry", "pause-holds", "pauses", []edit{
		{"internal/plan/claims.go", "j.State != record.Claimable || p.isHeld(j)", "j.State != record.Claimable"},
	}},
	{"pause-keeps-retry", "pause-resumes", "pauses", []edit{
		{"internal/plan/jobs.go", "case !p.task.isEnabled():", "case !p.task.isEnabled() || p.isHeld(j):"},
	}},
	{"pause-exemption", "trigger-in-pause", "pauses", []edit{
		{"internal/plan/triggers.go", "ExemptTaskPause: d.Pause.ActiveSince(), ExemptFleetPause: d.fleetPause.ActiveSince(),", ""},
	}},

	// An accepted trigger runs, in order.
	{"trigger-queues", "trigger-runs", "triggers", []edit{
		{"internal/plan/overlap.go", "case job.TriggerID == \"\" && len(", "case len("},
	}},
	{"backfill-position", "trigger-order", "triggers", []edit{
		{"internal/plan/jobs.go", "j.FencingToken, j.StateSince = p.nextRevision(), p.now", "p.addJob(p.removeJob(i), record.Queued)"},
	}},

	// Only crashes count towards the limit of recover.
	{"stop-is-not-crash", "recover-stops", "deploys", []edit{
		{"internal/plan/results.go", "case result.Stopped && p.canResume(j, run.ShardIndex):", "case result.Stopped && p.canRecoverFromCrash(j, run.ShardIndex):"},
		{"internal/plan/retries.go", "if afterCrash {", "if true {"},
	}},

	// A delay counts from the end of a run, and a window from the last success.
	{"delay-from-end", "delay", "schedules", []edit{
		{"internal/plan/fixed_delay.go", "ended = e.Started.Add(e.Duration)", "ended = e.Started"},
	}},
	{"window-never-back", "window-overlap", "", []edit{
		{"internal/plan/tick_outcomes.go", "max(d.LastSuccessfulTick, e.Tick)", "e.Tick"},
	}},

	// A dependant runs after its upstreams have succeeded, and no tick of theirs is lost to it.
	{"upstream-outcome", "dependency-order", "dependencies", []edit{
		{"internal/plan/upstream_status.go", "case logged.Outcome == record.Succeeded:", "case true:"},
	}},
	{"upstream-published", "dependency-accounted", "dependencies", []edit{
		{"internal/plan/dependencies.go", "p.ComputeUpstreamVersion() != p.original.ComputeUpstreamVersion()", "false"},
	}},

	// A run with a checkpoint continues, and its earlier attempts cannot write.
	{"checkpoint-crash", "checkpoint-resumes", "", []edit{
		{"internal/plan/registrations.go", "return j.Recover || j.TargetReplica", "return j.Recover || false && j.TargetReplica"},
		{"internal/plan/reclaim.go", "case p.hasNewCheckpoint(j, shardIndex):", "case false:"},
	}},
	{"checkpoint-order", "checkpoint", "", []edit{
		{"lock/lua/save_checkpoint.lua", "fence > storedFence or sequence > storedSequence", "fence > storedFence"},
	}},

	// An outcome agrees with what the functions returned.
	{"nil-after-cancel", "history", "", []edit{
		{"internal/executor/result.go", "case cause == nil && err == nil:", "case err == nil:"},
	}},
	{"failed-shard", "tick-outcome", "", []edit{
		{"internal/plan/tick_outcomes.go", "case tick.RunCount > 0 && failedCount == 0:", "case failedCount < tick.RunCount:"},
	}},
	{"retry-failed-shards", "retry-scope", "", []edit{
		{"internal/plan/tick_revisions.go", "job.Shards, job.ShardCount = tick.UnsucceededShards, tick.RunCount", "job.ShardCount = tick.RunCount"},
	}},
}
