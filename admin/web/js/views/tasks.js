// The live table of tasks. The server searches, filters and pages, so its size does not matter here.

import {renderFleetButton, renderTaskActions} from '../actions.js';
import {getJSON} from '../api.js';
import {renderOutcomeStrip} from '../charts.js';
import {
  renderButtonGroup, renderEmptyState, renderEmptyValue, renderLoadingState, renderNote, renderOutcome, renderReplica, renderSearchInput,
  renderStateBadge, renderTable, renderTag, renderTime,
} from '../components.js';
import {h} from '../dom.js';
import {getChildCounts, hasOwnPause, summary} from '../fleet.js';
import {formatAttribution, formatTimeAgo, joinDetails} from '../format.js';
import {formatNumber, t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {translateMessage} from '../messages.js';
import {Pager} from '../pager.js';
import {renderProgress} from '../progress.js';
import {formatResultDuration, hasDuration} from '../results.js';
import {buildLink, buildTaskLink, replaceLocation} from '../router.js';
import {debounce} from '../utilities.js';
import {countAllTasks, createOverview, states} from './overview.js';
import {groupCells, isGroup, renderDescription} from './task_groups.js';
import {hasSchedule, renderCountdown, renderUpstreams, willRun} from './task_schedule.js';

const pageSize = 50;

// A pause replaces the description, so that the list says who paused the task and why.
function renderTaskNote(task) {
  if (task.error) return h('div.note.error-text', null, translateMessage(task.error));
  return hasOwnPause(task) ? h('div.note.pause', null, renderIcon('pause'), formatAttribution(task.pause)) : !task.parent && renderDescription(task);
}

const taskColumns = [
  {name: 'task', cell: task => [h('a.name', {href: buildTaskLink(task.name)}, task.name), renderTaskNote(task)]},
  {name: 'state', cell: task => [
    renderStateBadge(task.state),
    renderProgress(task.progress, true),
    renderNote(joinDetails(task.pause && task.state !== 'paused' && t('state.paused'), task.waiting && t('task.waiting', {n: task.waiting}))),
  ]},
  {name: 'schedule', cell: task => hasSchedule(task) ? [h('code', null, task.cron), renderNote(task.timezone)] : renderUpstreams(task)},
  {name: 'next', cell: task => [renderCountdown(task), willRun(task) && renderNote(renderTime(task.next))]},
  {name: 'recent', cell: task => renderOutcomeStrip(task.recent)},
  {name: 'last', cell: ({last}) => last ? [
    renderOutcome(last.outcome),
    last.counts?.total > 1 && last.outcome !== 'succeeded' && h('span.muted', null, ` ${last.counts.total - last.counts.succeeded}/${last.counts.total}`),
    last.marked && h('span.muted', null, ` ${t('tick.markedShort')}`),
    renderNote(formatTimeAgo(last.started ?? last.through ?? last.scheduled), hasDuration(last) && ` · ${formatResultDuration(last)}`),
  ] : renderEmptyValue()},
  {name: 'owner', cell: task => renderReplica(task.owner)},
  {name: 'actions', cell: task => renderTaskActions(task, true)},
];

const columns = taskColumns.map(({name, cell}) => ({name, cell: task => isGroup(task) ? groupCells[name]?.(task) : cell(task)}));

// Besides the states, these filters select tasks by a condition that is independent of their state.
const flagFilters = ['failing', 'waiting', 'errors'];

// These are shown even when empty, or the row would shift whenever a run starts.
const permanentFilters = ['', 'failing', 'scheduled', 'running', 'waiting'];

// With a parent, the view lists that task's children and has no overview.
export function createTasksView({parent = '', search = '', state = '', failing = '', waiting = '', errors = ''}) {
  const query = {parent, search, state, failing, waiting, errors};
  const pager = new Pager(async after => {
    const filters = {...query, search: query.search.trim()};
    const isFiltered = Object.values(filters).some(Boolean);
    return {isFiltered, ...await getJSON('tasks', {...filters, groupChildren: !isFiltered, after, limit: pageSize})};
  });
  const overview = parent ? null : createOverview();
  const getCounts = () => (parent ? getChildCounts(parent) : summary.data) ?? {states: {}};

  function applyFilter(change) {
    Object.assign(query, change);
    replaceLocation('tasks', query);
    pager.goToFirstPage();
  }

  const searchDebounced = debounce(() => document.querySelector('input[type=search]') && applyFilter({}));

  function renderFilters() {
    const counts = getCounts();
    const selected = flagFilters.find(flag => query[flag]) ?? query.state;
    const [scheduled, running, ...otherStates] = states.map(name => [name, t(`state.${name}`), name === 'paused' ? counts.paused : counts.states[name]]);
    const options = [
      ['', t('filter.all'), countAllTasks(counts)], ['failing', t('filter.failing'), counts.failing], scheduled, running,
      ['waiting', t('waiting.state'), counts.waiting], ...otherStates, ['errors', t('filter.errors'), counts.errors],
    ];
    const shown = options.filter(([value, , count]) => permanentFilters.includes(value) || count > 0 || value === selected);
    return renderButtonGroup(t('column.state'), shown.map(([value, label, count = 0]) => [value, label, h('b', null, formatNumber(count))]), selected,
      value => applyFilter({state: '', failing: '', waiting: '', errors: '', ...flagFilters.includes(value) ? {[value]: true} : {state: value}}));
  }

  // A page with groups gets only its number, because its rows are not the tasks that the total counts.
  function describePage({tasks, total, cursors, isFiltered}) {
    const offset = cursors.length * pageSize;
    const range = {first: formatNumber(offset + Math.min(tasks.length, 1)), last: formatNumber(offset + tasks.length), n: total};
    return isFiltered ? t('pager.matches', range) : !summary.data?.children && t('pager.range', range);
  }

  function renderList() {
    if (!pager.data) return renderLoadingState(pager);
    const {tasks, total} = pager.data;
    return [
      tasks.length ? renderTable('tasks', columns, tasks, task => task.name) : renderEmptyState(total ? t('tasks.noMatch') : t('tasks.none')),
      pager.renderFooter(describePage(pager.data)),
    ];
  }

  return {
    section: 'tasks',
    pollers: [pager, ...overview?.pollers ?? []],
    getTitle: () => parent || t('nav.tasks'),
    renderSubtitle: () => parent && renderTag(t('group.size', {n: countAllTasks(getCounts())})),
    renderActions: () => parent ? h('a.button', {href: buildLink('tasks')}, renderIcon('back'), t('group.back')) : renderFleetButton(),
    renderBody: () => [
      overview?.render(),
      h('section.card', null,
        h('header', null, renderFilters(), renderSearchInput(t('tasks.search'), query, searchDebounced)),
        renderList()),
    ],
  };
}
