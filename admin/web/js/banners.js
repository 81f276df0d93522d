// The banners above every view, about the fleet as a whole and about the page's connection to it.

import {h} from './dom.js';
import {getAlertClass} from './firing_alerts.js';
import {alertReport, getReplicaName, health, listUnsilencedAlerts, replicas, summary} from './fleet.js';
import {formatAttribution, formatShortTime} from './format.js';
import {t} from './i18n.js';
import {renderIcon} from './icons.js';
import {translateMessage} from './messages.js';
import {buildLink} from './router.js';
import {findRedisOutage, listStalePollers} from './staleness.js';

const maxLineCount = 3;

// These sections show the alerts that concern them. A banner about another task would seem to be about theirs.
const sectionsWithAlerts = ['tasks', 'alerts'];

// controls are a link or buttons, shown at the end of the banner.
export const renderBanner = (statusClass, title, lines = [], controls = null) => h('div.alert', {class: statusClass},
  renderIcon('alert'),
  h('div', null, h('strong', null, title), lines.filter(Boolean).slice(0, maxLineCount).map(line => h('p', null, line))),
  controls);

const renderShowLink = (view, params) => h('a', {href: buildLink(view, params)}, t('banner.show'));

const describeAge = ({updatedAt}) => updatedAt && t('banner.staleSince', {time: formatShortTime(updatedAt)});

const describeFailure = ({error}) => error?.message ?? t('error.slow');

// renderConnectionBanner shows only the first cause, because the others follow from it.
function renderConnectionBanner(view) {
  const [redisProblem, [stalePoller]] = [findRedisOutage(view), listStalePollers(view)];
  if (redisProblem) {
    return renderBanner('failure', t('banner.redis', {name: getReplicaName(health.data.replica)}),
      [t('banner.redisEffect'), translateMessage(redisProblem.message), describeAge(stalePoller)]);
  }
  if (stalePoller) return renderBanner('failure', t('banner.stale'), [describeFailure(stalePoller), describeAge(stalePoller)]);
  if (alertReport.isStale) return renderBanner('warning', t('banner.staleAlerts'), [describeFailure(alertReport), describeAge(alertReport)]);
  const poller = [replicas, health].find(({isStale}) => isStale);
  return poller && renderBanner('warning', t('banner.staleReplicas'), [describeFailure(poller), describeAge(poller)]);
}

// renderFiringBanner names the most severe alert.
function renderFiringBanner() {
  const alerts = listUnsilencedAlerts();
  const [first] = alerts;
  return first && renderBanner(getAlertClass(first), t('firing.count', {n: alerts.length}),
    [[first.task && `${first.task}: `, translateMessage(first.cause)]], renderShowLink('alerts'));
}

export function renderBanners(view) {
  const {pause, heldRuns, replicas: replicaCount} = summary.data ?? {};
  const outdatedReplicas = replicas.data?.filter(replica => !replica.configCurrent) ?? [];
  // The alerts have the config problems.
  const problems = health.data?.problems?.filter(({part}) => part !== 'config' && !(part === 'redis' && findRedisOutage(view))) ?? [];

  return h('div.alerts', null,
    renderConnectionBanner(view),
    replicaCount === 0 && renderBanner('failure', t('banner.down'), [t('banner.downEffect')]),
    problems.length > 0 && renderBanner('warning', t('banner.health', {name: getReplicaName(health.data.replica)}), problems.map(({message}) => translateMessage(message))),
    pause && renderBanner('warning', t('banner.paused'), [formatAttribution(pause), heldRuns > 0 && t('banner.held', {n: heldRuns})],
      heldRuns > 0 && renderShowLink('tasks', {waiting: true})),
    !sectionsWithAlerts.includes(view.section) && renderFiringBanner(),
    outdatedReplicas.length > 0 && renderBanner('warning', t('banner.drift', {n: outdatedReplicas.length}),
      outdatedReplicas.map(({id, configErrors}) => `${getReplicaName(id)}: ${configErrors?.map(translateMessage).join('; ') || t('banner.differs')}`), renderShowLink('replicas')));
}
