// The fleet's newest runs along time, by replica and then by task.

import {getJSON} from '../api.js';
import {formatPercent} from '../charts.js';
import {
  getStatusClass, renderBadge, renderButtonGroup, renderCard, renderEmptyState, renderLegend, renderLoadingState, renderShowMore,
  renderTable,
} from '../components.js';
import {h} from '../dom.js';
import {getChildCounts, getReplicaName, replicas, summary} from '../fleet.js';
import {day, formatShortTime, formatTimeSpan, hour, minute, toMilliseconds} from '../format.js';
import {createHold} from '../hold.js';
import {t} from '../i18n.js';
import {getFleetTime, Poller} from '../poller.js';
import {describeRun, getRunKey, renderScheduled, resultColumns} from '../results.js';
import {buildLink, buildTaskLink, buildTickLink} from '../router.js';
import {groupBy} from '../utilities.js';

const maxResultCount = 500;
const maxRunningTaskCount = 100;
const runCountStep = 25;
const rowsPerReplica = 8;
const windows = [minute, 10 * minute, hour, day, 7 * day];

function buildBars({runs, running}) {
  const ended = runs.filter(run => run.started).map(run => {
    const from = Date.parse(run.started);
    return {run, key: getRunKey(run), statusClass: getStatusClass(run.outcome), title: describeRun(run), from, to: from + toMilliseconds(run.duration)};
  });
  const active = running.flatMap(task => (task.active ?? []).map(run => ({
    run: {...run, task: task.name}, key: `${task.name} ${run.started}`, statusClass: getStatusClass(run.stalled ? 'stalled' : 'running'),
    title: `${task.name} · ${t(`state.${task.state}`)}`, from: Date.parse(run.started), to: getFleetTime(),
  })));
  return [...ended, ...active];
}

// selectTimeWindow returns the shortest window that holds the last thirty runs, or all if there are fewer.
function selectTimeWindow(runs) {
  const oldest = runs.filter(run => run.started).slice(0, 30).pop();
  return oldest ? windows.find(size => getFleetTime() - Date.parse(oldest.started) <= size) ?? windows[windows.length - 1] : minute;
}

// getRowName returns the parent for a child, so that thousands of children share one row.
function getRowName(task) {
  const [parent] = task.split(':', 1);
  return getChildCounts(parent) ? parent : task;
}

const renderRowLabel = name => getChildCounts(name)
  ? h('a', {href: buildLink('tasks', {parent: name}), title: name}, `${name}:*`)
  : h('a', {href: buildTaskLink(name), title: name}, name);

// findHistoryStart returns the time before which some runs of these bars' tasks may be missing, or 0.
const findHistoryStart = ({since, tasksSince = {}}, bars) =>
  Math.max(0, ...[since, ...bars.map(bar => tasksSince[bar.run.task])].map(time => Date.parse(time) || 0));

function renderTrack(bars, {data, start, size}) {
  const historyStart = findHistoryStart(data, bars);
  return h('div.track', null,
    historyStart > start && h('span.gap', {title: t('timeline.gapHint', {time: formatShortTime(historyStart)}), style: {width: formatPercent(historyStart - start, size)}}),
    bars.map(bar => {
      const from = Math.max(bar.from, start);
      const style = {left: `min(${formatPercent(from - start, size)}, 100% - 4px)`, width: formatPercent(Math.max(bar.to - from, 0), size)};
      return h('i', {key: bar.key, class: bar.statusClass, title: bar.title, style});
    }));
}

function renderReplicaGroup(id, bars, chart) {
  const rows = [...groupBy(bars, bar => getRowName(bar.run.task))].sort(([a], [b]) => a < b ? -1 : 1);
  const rest = rows.splice(rowsPerReplica);
  const renderRow = (key, label, rowBars) => h('div.row', {key}, label, renderTrack(rowBars, chart));
  const hasLeft = replicas.data && !replicas.data.some(replica => replica.id === id);
  return h('div.replica-group', {key: id},
    h('h3', {title: id}, getReplicaName(id), hasLeft && renderBadge('neutral', t('timeline.gone')), h('small', null, t('timeline.runs', {n: bars.length}))),
    rows.map(([name, rowBars]) => renderRow(`task ${name}`, renderRowLabel(name), rowBars)),
    rest.length > 0 && renderRow('rest', h('span', null, t('timeline.others', {n: rest.length})), rest.flatMap(([, rowBars]) => rowBars)));
}

function renderChart(data, size) {
  const start = getFleetTime() - size;
  const bars = buildBars(data).filter(bar => bar.to >= start);
  const byReplica = groupBy(bars, bar => bar.run.replica ?? '');
  const ids = [...new Set([...(replicas.data ?? []).map(replica => replica.id), ...byReplica.keys()])];
  const historyStart = findHistoryStart(data, bars);
  return [
    h('div.gantt', null,
      h('div.row.axis', null, h('span'), h('div', null, [0, 1, 2, 3, 4].map(i => h('span', null, formatShortTime(start + i * size / 4))))),
      ids.sort((a, b) => getReplicaName(a).localeCompare(getReplicaName(b))).map(id => renderReplicaGroup(id, byReplica.get(id) ?? [], {data, start, size}))),
    h('footer', null,
      renderLegend(bars.map(bar => bar.run.outcome ?? 'running')),
      historyStart > start && h('span.gap-legend', null, h('span.gap'), t('timeline.gap'))),
  ];
}

const runColumns = [
  {name: 'task', cell: run => h('a.name', {href: buildTickLink(run)}, run.task)},
  {name: 'scheduled', cell: renderScheduled},
  ...resultColumns,
];

// createRunsCard returns a function that renders attempts, and keeps the selected filter between calls.
function createRunsCard() {
  let onlyProblems = false;
  let shownCount = runCountStep;
  const hold = createHold('table.runs');
  return allRuns => {
    const runs = hold.selectData(allRuns).filter(run => !onlyProblems || run.outcome !== 'succeeded');
    return renderCard([t('runs.title'), hold.renderNote()],
      renderButtonGroup(t('runs.filter'), [[false, t('filter.all')], [true, t('runs.problems')]], onlyProblems, value => { onlyProblems = value; }),
      runs.length ? renderTable('runs', runColumns, runs.slice(0, shownCount), getRunKey) : renderEmptyState(t('runs.none')),
      renderShowMore(shownCount, runs.length, () => { shownCount += runCountStep; }));
  };
}

export function createTimelineView() {
  const poller = new Poller(async () => {
    const states = summary.data?.states.stalled ? ['running', 'stalled'] : ['running']; // each is a scan of all tasks
    const [timeline, ...pages] = await Promise.all([
      getJSON('timeline', {limit: maxResultCount}),
      ...states.map(state => getJSON('tasks', {state, limit: maxRunningTaskCount})),
    ]);
    return {...timeline, running: pages.flatMap(page => page.tasks)};
  });
  const renderRunsCard = createRunsCard();
  let size;

  return {
    section: 'timeline',
    pollers: [poller],
    getTitle: () => t('nav.timeline'),
    renderBody() {
      if (!poller.data) return h('section.card', null, renderLoadingState(poller));
      size ??= selectTimeWindow(poller.data.runs);
      return [
        renderCard(t('timeline.title'), renderButtonGroup(t('timeline.window'), windows.map(ms => [ms, formatTimeSpan(ms)]), size, ms => { size = ms; }), renderChart(poller.data, size)),
        renderRunsCard(poller.data.runs),
      ];
    },
  };
}
