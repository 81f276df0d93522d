// The list of fleets, worst first, as the server orders it.

import {getJSON} from '../api.js';
import {renderBanner} from '../banners.js';
import {renderMeter} from '../charts.js';
import {renderBadge, renderCard, renderEmptyState, renderEmptyValue, renderNote, renderStat, renderTable, renderTag} from '../components.js';
import {h} from '../dom.js';
import {formatShortTime, joinDetails} from '../format.js';
import {formatNumber, t} from '../i18n.js';
import {translateMessage} from '../messages.js';
import {Poller} from '../poller.js';
import {buildLink} from '../router.js';

const conditionClasses = {
  unreachable: 'unknown', down: 'failure', failing: 'failure', degraded: 'warning', paused: 'warning', loading: 'neutral', healthy: 'success',
};

export const fleetList = new Poller(() => getJSON('fleets'), 2000);

// buildFleetLink returns the address of a fleet's page. fragment selects one of its views.
export const buildFleetLink = (fleet, fragment = '') => `fleets/${encodeURIComponent(fleet.id)}/${fragment}`;

export const renderFleetName = fleet => [
  h('a.name', {href: buildFleetLink(fleet)}, fleet.app), ' ', fleet.role === 'viewer' && renderTag(t('readOnly')),
  fleetList.data.servers.length > 1 && renderNote(fleet.server),
];

const hasData = fleet => Date.parse(fleet.now) > 0;

// renderCount links to the part of the fleet's page that lists what it counts.
const renderCount = (fleet, count, statusClass, fragment) => count > 0
  ? h('a.count', {class: statusClass, href: buildFleetLink(fleet, fragment)}, formatNumber(count))
  : renderEmptyValue();

function renderDetail(fleet) {
  const {states, pause} = fleet;
  const renderStateTag = state => states[state] > 0 && h('a', {href: buildFleetLink(fleet, buildLink('tasks', {state}))},
    renderTag(`${t(`state.${state}`)} ${formatNumber(states[state])}`, state === 'stalled' ? 'failure' : 'warning'));
  return [
    fleet.stale && hasData(fleet) && renderTag(t('console.asOf', {time: formatShortTime(fleet.now)}), 'warning'),
    pause && [renderTag(t('banner.paused'), 'warning'), h('span.muted', null, joinDetails(pause.reason, pause.by)), ' '],
    fleet.errors > 0 && h('a', {href: buildFleetLink(fleet, buildLink('tasks', {errors: true}))}, renderTag(`${t('filter.errors')} ${formatNumber(fleet.errors)}`, 'failure')),
    ['stalled', 'blocked', 'unconfigured', fleet.replicas > 0 && 'unassigned'].filter(Boolean).map(renderStateTag),
    fleet.condition === 'down' && h('p.muted', null, t('console.down')),
    [fleet.error, fleet.readError].filter(Boolean).map(message => h('p.error-text', null, translateMessage(message))),
  ];
}

const columns = [
  {name: 'fleet', cell: renderFleetName},
  {name: 'state', cell: ({condition}) => renderBadge(conditionClasses[condition], t(`condition.${condition}`))},
  {name: 'replicas', cell: fleet => hasData(fleet) ? formatNumber(fleet.replicas) : renderEmptyValue()},
  {name: 'tasks', cell: fleet => hasData(fleet) ? formatNumber(fleet.tasks) : renderEmptyValue()},
  {name: 'failing', cell: fleet => renderCount(fleet, fleet.failing, 'failure', buildLink('tasks', {failing: true}))},
  {name: 'alerts', cell: fleet => renderCount(fleet, fleet.alerts, 'warning')},
  {name: 'paused', cell: fleet => renderCount(fleet, fleet.paused, 'warning', buildLink('tasks', {state: 'paused'}))},
  {name: 'detail', cell: renderDetail},
];

function renderTotals(fleets) {
  const sum = getCount => fleets.reduce((total, fleet) => total + getCount(fleet), 0);
  const countFleets = (...conditions) => fleets.filter(({condition}) => conditions.includes(condition)).length;
  const [downCount, failingCount] = [countFleets('down', 'unreachable'), sum(fleet => fleet.failing)];
  const renderTotal = count => h('span', {class: count > 0 && 'error-text'}, formatNumber(count));
  return h('div.stats', null,
    renderStat(t('console.fleets'), formatNumber(fleets.length),
      renderMeter(Object.entries(conditionClasses).map(([condition, statusClass]) => ({statusClass, size: countFleets(condition)}))),
      renderNote(t('console.healthyCount', {n: countFleets('healthy')}))),
    renderStat(t('console.downFleets'), renderTotal(downCount), renderNote(t('console.replicaCount', {n: sum(fleet => fleet.readError ? 0 : fleet.replicas)}))),
    renderStat(t('console.failingTasks'), renderTotal(failingCount), renderNote(t('console.taskCount', {n: sum(fleet => fleet.tasks)}))),
    renderStat(t('console.firingAlerts'), renderTotal(sum(fleet => fleet.alerts)), renderNote(t('console.fleetCount', {n: sum(fleet => Math.sign(fleet.alerts))}))));
}

// renderFleets shows searchResults, if there are any, above the list.
export function renderFleets(searchResults) {
  const {fleets, servers} = fleetList.data;
  const renderServerProblem = ({name, error, pending}) => error
    ? renderBanner('failure', t('console.serverFailed', {name}), [translateMessage(error)])
    : pending && renderBanner('warning', t('console.scanning', {name}));
  return [
    h('div.alerts', null, fleetList.isStale && renderBanner('failure', t('banner.stale'), fleetList.error ? [fleetList.error.message] : []), servers.map(renderServerProblem)),
    h('div.stack', {class: fleetList.isStale && 'stale'},
      searchResults || renderTotals(fleets),
      renderCard(t('console.worstFirst'), null, fleets.length ? renderTable('fleets', columns, fleets, ({id}) => id) : renderEmptyState(t('console.none')))),
  ];
}
