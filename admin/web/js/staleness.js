// Whether the page's data is current. The heading, the banners and the affected content all mark stale data.

import {alertReport, health, replicas, summary} from './fleet.js';

// A view shows these errors in place of its content, because its own parameters caused them.
const requestErrorStatuses = [400, 403, 404];

const listStaleViewPollers = view => view.pollers.filter(poller => poller.isStale && !requestErrorStatuses.includes(poller.error?.status));

// listStalePollers returns those that the content of view depends on.
export const listStalePollers = view => [...[summary, ...view.sharedPollers ?? []].filter(poller => poller.isStale), ...listStaleViewPollers(view)];

// findRedisOutage returns the replica's own report of why its queries fail, if the cause is Redis.
export const findRedisOutage = view => !health.isStale && listStalePollers(view).length > 0 && health.data?.problems?.find(({part}) => part === 'redis');

export const isAnythingStale = view => listStalePollers(view).length > 0 || [alertReport, replicas, health].some(poller => poller.isStale);
