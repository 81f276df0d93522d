// The alerts that are firing. The server evaluates their conditions, so the page shows what a notifier is told.

import {renderLastTickActions, renderSilenceButton} from './actions.js';
import {renderBadge, renderNote, renderTable, renderTag} from './components.js';
import {h} from './dom.js';
import {formatList, formatShortTime, formatTimeAgo} from './format.js';
import {t} from './i18n.js';
import {translateMessage} from './messages.js';
import {renderError, renderFailedRuns} from './results.js';
import {buildLink, buildTaskLink, buildTickLink} from './router.js';

// The other kinds are failures.
const warningKinds = ['unassigned', 'unconfigured', 'blocked', 'long-running'];

// The task list's filter for the children that an alert of each kind covers.
const filtersByKind = {failing: {failing: true}, 'config-rejected': {errors: true}, stalled: {state: 'stalled'}, blocked: {state: 'blocked'}};

export const getAlertClass = ({kind}) => warningKinds.includes(kind) ? 'warning' : 'failure';

function renderSubject(alert, last) {
  const {kind, task, count: n} = alert;
  if (!task && !n) return h('a.name', {href: buildLink('replicas')}, t('audit.wholeFleet'));
  if (!n) return h('a.name', {href: last ? buildTickLink(last) : buildTaskLink(task)}, task);
  const href = buildLink('tasks', {parent: task, ...filtersByKind[kind]});
  return task ? [h('a.name', {href}, task), ' ', renderTag(t('group.size', {n}))] : h('a.name', {href}, t('timeline.others', {n}));
}

// A function's error says more than the cause, which is then only that a tick failed.
const renderDetail = ({cause, error, examples}, last) => [
  last && renderFailedRuns(last),
  error ? renderError(error) : h('span.cause', null, translateMessage(cause)),
  examples && renderNote(formatList(examples)),
];

const describeTimes = ({scheduled, since}) => scheduled ? t('firing.tick', {time: formatShortTime(scheduled)}) : since && formatTimeAgo(since);

const columns = [
  {name: 'task', cell: ({alert, task}) => [renderSubject(alert, task?.last), renderNote(describeTimes(alert))]},
  {name: 'state', cell: ({alert}) => [
    renderBadge(alert.silenced ? 'neutral' : getAlertClass(alert), t(`kind.${alert.kind}`)), alert.silenced && renderNote(t('silence.silenced')),
  ]},
  {name: 'detail', cell: ({alert, task}) => renderDetail(alert, task?.last)},
  {name: 'actions', cell: ({alert, task}) => h('div.actions', null,
    task?.last && renderLastTickActions(task),
    alert.task && !alert.silenced && renderSilenceButton(alert.task, true))},
];

// renderAlertTable offers to retry the latest tick of each of failingTasks, in the row of the alert about that tick.
export function renderAlertTable({alerts, failingTasks}) {
  const findTask = ({kind, task}) => failingTasks.find(({name, last}) => name === task && kind === (last?.outcome === 'missed' ? 'missed' : 'failing'));
  return renderTable('runs firing', columns, alerts.map(alert => ({alert, task: findTask(alert)})), ({alert}) => `${alert.kind} ${alert.task} ${Boolean(alert.count)}`);
}
