// The top of the task list: the alerts that are firing, and the fleet's key figures.

import {getJSON} from '../api.js';
import {renderMeter} from '../charts.js';
import {getStatusClass, renderNote, renderStat} from '../components.js';
import {h} from '../dom.js';
import {renderAlertTable} from '../firing_alerts.js';
import {alertReport, getReplicaName, replicas, session, summary} from '../fleet.js';
import {formatTimeAgo, joinDetails} from '../format.js';
import {createHold} from '../hold.js';
import {formatNumber, t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {Poller} from '../poller.js';
import {buildLink} from '../router.js';

export const states = ['scheduled', 'running', 'paused', 'stalled', 'blocked', 'unassigned', 'invalid', 'unconfigured', 'manual', 'disabled', 'finished'];

const maxAlertCount = 5;

const countTasksInState = state => summary.data?.states[state] ?? 0;

// countAllTasks takes the summary, or its counts of one task's children.
export const countAllTasks = (counts = summary.data) => Object.values(counts?.states ?? {}).reduce((sum, count) => sum + count, 0);

function renderFiringCard(report, hold) {
  if (!report?.alerts.length) return null;
  const {alerts, failingTasks} = report;
  const silencedCount = alerts.filter(({silenced}) => silenced).length;
  const n = alerts.length - silencedCount;
  const title = joinDetails(n && t('firing.count', {n}), silencedCount && t('firing.silenced', {n: silencedCount}));
  return h('section.card.attention', {class: `${n ? 'failure' : 'neutral'} ${alertReport.isStale && !summary.isStale ? 'stale' : ''}`},
    h('header', null,
      h('h2', null, renderIcon('alert'), title, hold.renderNote()),
      h('a', {href: buildLink('alerts')}, t('overview.showAll'))),
    renderAlertTable({alerts: alerts.slice(0, maxAlertCount), failingTasks}));
}

function renderFailingStat() {
  const [failing, total] = [summary.data?.failing ?? 0, countAllTasks()];
  return renderStat(t('overview.failing'), summary.data ? h('span', {class: failing > 0 && 'error-text'}, formatNumber(failing)) : '–',
    renderMeter([{statusClass: 'failure', size: failing}, {statusClass: 'success', size: total - failing}]),
    renderNote(summary.data && (failing ? t('overview.failingHint') : t('overview.noneFailing'))));
}

const renderTasksStat = () => renderStat(t('nav.tasks'), summary.data ? formatNumber(countAllTasks()) : '–',
  renderMeter(states.map(state => ({statusClass: getStatusClass(state), size: countTasksInState(state), title: t(`state.${state}`)}))),
  renderNote(t('overview.states', {
    running: formatNumber(countTasksInState('running')), waiting: formatNumber(summary.data?.waiting ?? 0), paused: formatNumber(summary.data?.paused ?? 0),
  })));

function renderReplicasStat() {
  const members = replicas.data ?? [];
  const outdatedCount = members.filter(replica => !replica.configCurrent).length;
  const note = outdatedCount ? t('overview.drift', {n: outdatedCount}) : members.length ? t('overview.agree') : t('banner.down');
  return h('div.stack', {class: replicas.isStale && !summary.isStale && 'stale'}, renderStat(t('nav.replicas'), replicas.data ? members.length : '–',
    renderMeter(members.map(({id, tasks, configCurrent}) => ({statusClass: configCurrent ? 'active' : 'warning', size: tasks, title: getReplicaName(id)}))),
    renderNote(replicas.isStale ? t('live.stale') : replicas.data && note)));
}

const renderLatestChangeStat = entry => renderStat(t('overview.latestChange'),
  entry ? h('a', {href: buildLink('audit')}, t(`audit.${entry.action}`)) : '–',
  entry && h('div.note.subject', null, entry.task || session.app),
  renderNote(entry && joinDetails(entry.user, formatTimeAgo(entry.timestamp))));

// createOverview returns {pollers, render}.
export function createOverview() {
  const latestChange = !session.anonymous && new Poller(async () => (await getJSON('audit-log', {limit: 1})).entries[0], 2000);
  const hold = createHold('table.firing');
  return {
    pollers: latestChange ? [latestChange] : [],
    render: () => [
      renderFiringCard(hold.selectData(alertReport.data), hold),
      h('div.stats', null, renderFailingStat(), renderTasksStat(), renderReplicasStat(), latestChange && renderLatestChangeStat(latestChange.data)),
    ],
  };
}
