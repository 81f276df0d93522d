// The fleet's live members.

import {renderReloadButton} from '../actions.js';
import {renderMeter} from '../charts.js';
import {renderBadge, renderEmptyState, renderEmptyValue, renderLoadingState, renderNote, renderTable, renderTag} from '../components.js';
import {h} from '../dom.js';
import {replicas} from '../fleet.js';
import {formatDateTime, formatDuration, formatTimeSpan, listLabels, second, toMilliseconds} from '../format.js';
import {formatNumber, t} from '../i18n.js';
import {translateMessage} from '../messages.js';

function renderClockOffset({clockOffset}) {
  const ms = Math.round(toMilliseconds(clockOffset));
  return h('span', {class: Math.abs(ms) > second && 'error-text'}, ['−', '', '+'][Math.sign(ms) + 1], formatDuration(Math.abs(ms)));
}

const buildColumns = taskCount => [
  {name: 'replica', cell: ({id, host, self, labels = {}}) => [
    h('span.name', null, host || id), ' ', self && renderTag(t('replica.self')), renderNote(h('span.mono', null, id)),
    listLabels(labels).map(label => [renderTag(label), ' ']),
  ]},
  {name: 'state', cell: ({active}) => active ? renderBadge('success', t('replica.active')) : renderBadge('neutral', t('replica.standby'))},
  {name: 'version', cell: ({version}) => version ? h('code', null, version) : renderEmptyValue()},
  {name: 'uptime', cell: ({uptime, started}) => [formatTimeSpan(toMilliseconds(uptime)), renderNote(formatDateTime(started))]},
  {name: 'owned', cell: ({tasks}) => [formatNumber(tasks), renderMeter([{statusClass: 'active', size: tasks}, {size: taskCount - tasks}])]},
  {name: 'offset', cell: renderClockOffset},
  {name: 'config', cell: ({configCurrent, configDigest, configErrors = []}) => [
    configCurrent ? renderBadge('success', t('replica.current')) : renderBadge('warning', t('replica.drifting')),
    ' ', h('span.mono.muted', {title: configDigest}, configDigest.slice(0, 8)),
    configErrors.map(message => h('p.error-text', null, translateMessage(message))),
  ]},
];

export const createReplicasView = () => ({
  section: 'replicas',
  pollers: [],
  sharedPollers: [replicas],
  getTitle: () => t('nav.replicas'),
  renderBody: () => h('section.card', null, h('header', null, h('h2', null, t('nav.replicas')), renderReloadButton()), replicas.data?.length
    ? renderTable('replicas', buildColumns(replicas.data.reduce((sum, {tasks}) => sum + tasks, 0)), replicas.data, ({id}) => id)
    : replicas.data ? renderEmptyState(t('banner.down')) : renderLoadingState(replicas)),
});
