// One task: its state, its history, and the source of each of its settings.

import {renderLastTickActions, renderSilenceButton, renderTaskActions, renderUnsilenceButton} from '../actions.js';
import {buildTaskPath, getJSON} from '../api.js';
import {renderBanner} from '../banners.js';
import {
  getStatusClass, renderButtonGroup, renderCard, renderEmptyState, renderLoadingState, renderNote, renderOutcome, renderReplica, renderStat,
  renderStateBadge, renderTable, renderTag, renderTime,
} from '../components.js';
import {h} from '../dom.js';
import {getAlertClass} from '../firing_alerts.js';
import {alertReport, hasOwnPause, session} from '../fleet.js';
import {formatAttribution, formatCountdown, formatDateTime, formatShortTime, formatTimeAgo, joinDetails, listLabels} from '../format.js';
import {t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {translateMessage} from '../messages.js';
import {Poller} from '../poller.js';
import {renderFailedRuns} from '../results.js';
import {buildLink} from '../router.js';
import {createGraph} from './graph.js';
import {createHistory} from './history.js';
import {renderDailyCard, renderDurationCard} from './task_charts.js';
import {renderCurrentRuns} from './task_runs.js';
import {hasSchedule, renderCountdown, renderUpstreams, willRun} from './task_schedule.js';

const chartedRunCount = 100;
const statesWithExplanation = ['disabled', 'manual', 'unconfigured', 'finished', 'stalled', 'unassigned'];

const settingColumns = [
  {name: 'setting', cell: ({name}) => name},
  {name: 'value', cell: ({value, hides = []}) => [
    h('code', null, value),
    hides.map(overridden => renderNote(h('del.mono', null, overridden.value), ` ${overridden.source}`)),
  ]},
  {name: 'source', cell: ({source}) => renderTag(source)},
];

const renderFailingBanner = ({last, active, consecutiveFailures}) => renderBanner('failure',
  consecutiveFailures > 1 ? t('task.failingRepeatedly', {n: consecutiveFailures}) : t('task.failing'),
  [[renderTime(last.scheduled), ' ', renderOutcome(last.outcome), ' ', renderFailedRuns(last), last.error?.split('\n', 1)[0] ?? translateMessage(last.reason)]],
  renderLastTickActions({last, active}));

// The task's own fields explain these kinds in more detail than their alerts do.
const isExplained = (task, {kind}) => ({
  failing: task.failing, missed: task.last?.outcome === 'missed', 'config-rejected': task.error, blocked: task.blockedBy,
})[kind] || kind === task.state;

const listAlerts = task => alertReport.data?.alerts.filter(alert => alert.task === task.name && !alert.count) ?? [];

const findSilence = ({name, parent}) => alertReport.data?.silences.find(({task}) => task === name || task === parent);

const renderSilenceBanner = ({task, until, by, reason}) => renderBanner('neutral', t('silence.until', {name: task, time: formatShortTime(until)}),
  [formatAttribution({by, reason})], renderUnsilenceButton(task));

const renderTaskBanners = task => h('div.alerts', null,
  task.failing && task.last && renderFailingBanner(task),
  task.error && renderBanner('failure', task.state === 'invalid' ? t('why.invalid') : t('task.invalidSettings'), [translateMessage(task.error)]),
  task.blockedBy && renderBanner('warning', t('task.blocked', {list: task.blockedBy.join(', ')})),
  listAlerts(task).filter(alert => !isExplained(task, alert))
    .map(alert => renderBanner(getAlertClass(alert), t(`kind.${alert.kind}`), [translateMessage(alert.cause), alert.error])),
  findSilence(task) && renderSilenceBanner(findSilence(task)),
  hasOwnPause(task) && renderBanner('warning', t('task.paused'), [formatAttribution(task.pause)]),
  statesWithExplanation.includes(task.state) && renderBanner(getStatusClass(task.state),
    t(task.labelsUnmatched ? 'why.labels' : `why.${task.state}`, {key: task.key, labels: listLabels(task.labels).join(', ')})));

// The rate is rounded down, so that 100% means that no tick failed.
const formatSuccessRate = rate => typeof rate === 'number' ? `${Math.floor(1000 * rate) / 10}%` : '–';

function renderTaskStats(task, successRate) {
  const testerLink = buildLink('expression', {
    cron: task.cron, zone: task.timezone, dialect: task.settings.find(({name}) => name === 'dialect')?.value,
  });
  return h('div.stats', null,
    renderStat(t('column.schedule'), hasSchedule(task) ? h('a.mono', {href: testerLink, title: task.cron}, task.cron) : renderUpstreams(task),
      renderNote(joinDetails(task.key, task.timezone))),
    renderStat(t('column.next'), renderCountdown(task), renderNote(willRun(task) && formatDateTime(task.next))),
    renderStat(t('task.successRate'), formatSuccessRate(successRate),
      renderNote(task.lastSuccess ? t('task.lastSuccess', {ago: formatTimeAgo(task.lastSuccess)}) : t('task.noSuccess'))),
    renderStat(t('column.owner'), renderReplica(task.owner),
      renderNote(t('task.load', {running: task.active?.length ?? 0, waiting: task.waiting ?? 0}))));
}

const renderUpcomingCard = (times, awaitsRunEnd) => renderCard(t('task.upcoming'), null, times.length
  ? h('ol.times', null, times.map(next => h('li', {key: next}, formatDateTime(next), h('span.muted', null, formatCountdown(next)))))
  : renderEmptyState(t(awaitsRunEnd ? 'task.upcomingAfterRun' : 'task.noUpcoming')));

const renderSubtitle = ({state, parent, description}) => [
  renderStateBadge(state),
  parent && h('a.tag', {href: buildLink('tasks', {parent})}, t('group.siblings', {name: parent})),
  h('p.muted', null, description),
];

export function createTaskView(name, params) {
  const path = buildTaskPath(name);
  const detail = new Poller(() => getJSON(path));
  const runs = new Poller(async () => (await getJSON(`${path}/runs`, {limit: chartedRunCount})).runs, 2000);
  const statistics = new Poller(() => getJSON(`${path}/statistics`), 2000);
  const tickHistory = createHistory(name, params);
  const getTask = () => detail.error?.status === 404 ? null : detail.data;
  const graph = createGraph(name, getTask, () => tickHistory.poller.data?.ticks ?? []);
  let withDefaults = false;

  const renderSettingsCard = settings => renderCard(t('task.settings'),
    renderButtonGroup(t('task.settings'), [[false, t('task.given')], [true, t('task.withDefaults')]], withDefaults, value => { withDefaults = value; }),
    renderTable('settings', settingColumns, settings.filter(({source}) => withDefaults || source !== 'default'), setting => setting.name));

  return {
    section: 'tasks',
    pollers: [detail, runs, statistics, tickHistory.poller, graph.poller],
    getTitle: () => name,
    renderSubtitle: () => getTask() && renderSubtitle(getTask()),
    renderActions: () => getTask() && [
      !session.anonymous && h('a.button', {href: buildLink('audit', {task: name})}, renderIcon('audit'), t('nav.audit')),
      !findSilence(getTask()) && renderSilenceButton(name),
      renderTaskActions(getTask()),
    ],
    renderBody() {
      const task = getTask();
      if (!task) return h('section.card', null, renderLoadingState(detail));
      const charts = h('div.halves', {key: 'charts'}, renderDailyCard(statistics), renderDurationCard(runs.data ?? []));
      const lists = h('div.stack', {key: 'lists'}, renderCurrentRuns(task), tickHistory.render());
      return [
        renderTaskBanners(task),
        renderTaskStats(task, statistics.data?.successRate),
        graph.render(),
        params.from ? [lists, charts] : [charts, lists], // a link to a tick shows it without scrolling
        h('div.split', null, task.settings.length > 0 && renderSettingsCard(task.settings), renderUpcomingCard(willRun(task) ? task.upcoming : [], /@delay/i.test(task.cron) && task.state === 'running')),
      ];
    },
  };
}
