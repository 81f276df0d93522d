// The parts of a result (a tick or an attempt) that several tables and charts show.

import {renderBadge, renderEmptyValue, renderNote, renderOutcome, renderReplica, renderStateBadge, renderTag, renderTime} from './components.js';
import {h} from './dom.js';
import {getReplicaName, session} from './fleet.js';
import {formatDuration, formatList, formatShortTime, joinDetails, toMilliseconds} from './format.js';
import {t} from './i18n.js';
import {translateMessage} from './messages.js';
import {buildLogLink} from './router.js';

export const getRunKey = run => [run.task, run.id, run.shard, run.attempt, run.replica, run.started ?? run.scheduled].join(' ');

// The duration of an interrupted run is unknown, because its replica never reported the end.
export const hasDuration = result => Boolean(result.started) && result.outcome !== 'interrupted' && !result.pending;

export const formatResultDuration = result => hasDuration(result) && formatDuration(toMilliseconds(result.duration));

const renderUnknownDuration = () => h('span.muted', {title: t('run.unknownDurationHint')}, t('run.unknownDuration'));

// renderRunState shows the state of a run that is in progress, or that waits for its `cause`.
export function renderRunState({cause, stalled}) {
  if (!cause) return renderStateBadge(stalled ? 'stalled' : 'running');
  return cause === 'paused' ? renderBadge('warning', t('waiting.held')) : renderBadge('neutral', t('waiting.state'));
}

// describeRun formats a result as one line, for a chart's tooltip.
export const describeRun = run => joinDetails(run.task, formatShortTime(run.scheduled), t(`outcome.${run.outcome}`), formatResultDuration(run));

export const renderScheduled = result => [
  renderTime(result.scheduled),
  result.count > 1 && renderNote(t('run.tickRange', {n: result.count, through: formatShortTime(result.through ?? result.scheduled)})),
];

// renderFailedRuns names the shards or broadcast targets of a tick that did not succeed.
export function renderFailedRuns({counts, marked}) {
  if (!counts || counts.total < 2) return null;
  const {failedShards, failedReplicas} = counts;
  const statusClass = !marked && 'failure';
  if (failedReplicas?.length) return renderTag(t('tick.failedReplicas', {list: formatList(failedReplicas.map(getReplicaName))}), statusClass);
  return failedShards?.length > 0 && renderTag(t('tick.failedShards', {n: failedShards.length, list: formatList(failedShards)}), statusClass);
}

// renderTags shows how a result differs from the first attempt of a scheduled, unsharded tick.
function renderTags(result) {
  const hasManyRuns = result.counts?.total > 1;
  const wasRevised = result.previousOutcome && result.previousOutcome !== result.outcome && !result.marked;
  return [
    renderFailedRuns(result),
    hasManyRuns && renderTag(t('tick.counts', result.counts)),
    !hasManyRuns && result.shards > 1 && renderTag(t('run.shard', result)),
    result.trigger && renderTag(result.triggeredBy ? t('run.triggeredBy', {name: result.triggeredBy}) : t('run.triggered')),
    !hasManyRuns && (result.attempt > 1 || result.again) && renderTag(t('run.attempt', {n: result.attempt})),
    result.again && renderTag(t('run.again')),
    wasRevised && renderTag(t('tick.previous', {outcome: t(`outcome.${result.previousOutcome}`)})),
    result.marked && renderTag(result.markedBy ? t('tick.markedBy', {name: result.markedBy}) : t('tick.marked'), 'warning'),
  ];
}

// renderLogLink links to the log of a run, or to those of a tick's runs. An anonymous reader may not read them.
export const renderLogLink = (task, run) => (run.hasLog || run.runs?.some?.(({hasLog}) => hasLog)) && !session.anonymous &&
  h('a.tag', {href: buildLogLink(task, run.id)}, t('log.title'));

const renderValue = value => h('details.result', {key: 'result'},
  h('summary', null, `${t('run.result')} `, h('code', null, JSON.stringify(value))), h('pre', null, JSON.stringify(value, null, 2)));

export const renderError = text => h('details.error', {key: 'error'}, h('summary', null, text.split('\n', 1)[0]), h('pre', null, text));

function renderResultDetail(result) {
  const isReasonRedundant = result.outcome === 'failed' && result.error;
  return [
    renderTags(result),
    renderLogLink(result.task, result),
    !isReasonRedundant && result.reason && (result.marked ? h('div', null, result.reason) : h('span.muted', null, translateMessage(result.reason))),
    result.error && renderError(result.error),
    result.result !== undefined && renderValue(result.result),
    result.params && h('div.note.mono.params', null, JSON.stringify(result.params)),
    result.paramsOmitted && renderNote(t('tick.paramsOmitted')),
  ];
}

// resultColumns are the columns that follow the time in a table of ticks or attempts.
export const resultColumns = [
  {name: 'outcome', cell: result => renderOutcome(result.pending ? 'pending' : result.outcome)},
  {name: 'replica', cell: result => renderReplica(result.replica)},
  {name: 'lateness', cell: result => result.started && !result.counts ? formatDuration(toMilliseconds(result.lateness)) : renderEmptyValue()},
  {name: 'duration', cell: result => formatResultDuration(result) || (result.outcome === 'interrupted' ? renderUnknownDuration() : renderEmptyValue())},
  {name: 'detail', cell: renderResultDetail},
];
