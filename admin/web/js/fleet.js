// The fleet data that all views share.

import {getJSON} from './api.js';
import {Poller, updateClockOffset} from './poller.js';

const maxFailingTaskCount = 100;

// session is the response of /api/session, once signed in.
export const session = {};

export const summary = new Poller(async () => {
  const requestTime = Date.now();
  const counts = await getJSON('summary');
  updateClockOffset(counts.now, requestTime);
  return counts;
});

// getChildCounts returns the summary's counts of a task's children, or undefined if it has none. A task's name may be
// that of an inherited property, such as "constructor".
export const getChildCounts = name => Object.hasOwn(summary.data?.children ?? {}, name) ? summary.data.children[name] : undefined;

// alertReport has the failing tasks too, because a retry needs their latest ticks.
export const alertReport = new Poller(async () => {
  const report = await getJSON('alerts');
  const hasFailures = report.alerts.some(({kind}) => kind === 'failing' || kind === 'missed');
  const failingTasks = hasFailures ? (await getJSON('tasks', {failing: true, limit: maxFailingTaskCount})).tasks : [];
  return {...report, failingTasks, alerts: report.alerts.toSorted((a, b) => Boolean(a.silenced) - Boolean(b.silenced))};
}, 2000);

export const listUnsilencedAlerts = () => alertReport.data?.alerts.filter(({silenced}) => !silenced) ?? [];

// sharedHosts has the hosts on which the page has seen several replicas at once.
const sharedHosts = new Set();

export const replicas = new Poller(async () => {
  const members = (await getJSON('replicas')).replicas;
  const hosts = members.map(({host}) => host);
  hosts.filter((host, index) => hosts.indexOf(host) !== index).forEach(host => sharedHosts.add(host));
  return members;
}, 2000);

export const health = new Poller(() => getJSON('health'), 2000);

export const fleetPollers = [summary, alertReport, replicas, health];

// hasOwnPause distinguishes a task's pause from the fleet's, which resuming the task does not end.
export const hasOwnPause = task => Boolean(task.pause) && task.pause.since !== summary.data?.pause?.since;

// A replica's ID is its host, a hyphen and six random characters.
const getHost = id => id.replace(/-[a-z2-7]{6}$/, '');

// getReplicaName prefers the host name, which kubectl shows. It derives the name from the ID, so that a
// replica keeps its name after it has left.
export const getReplicaName = id => sharedHosts.has(getHost(id)) ? id : getHost(id);
