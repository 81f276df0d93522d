// Package membership keeps a replica in its fleet, and tells the other components what the fleet looks like.
//
// The [Heartbeater] renews the replica's lease. Each reply is a view: the live replicas, the recently
// changed tasks and Redis's time. The heartbeater passes every reply to one callback, and keeps the newest
// view in a [ViewStore] for the components that only read it.
package membership
