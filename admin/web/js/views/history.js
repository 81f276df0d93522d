// A task's history: one row per tick, which expands into its shards and attempts.

import {renderTickActions} from '../actions.js';
import {buildTaskPath, getJSON} from '../api.js';
import {bindInput, outcomes, renderCard, renderEmptyState, renderLoadingState, renderProblem, renderShowMore, renderTable} from '../components.js';
import {h, requestRender} from '../dom.js';
import {toLocalInputValue} from '../format.js';
import {createHold} from '../hold.js';
import {t} from '../i18n.js';
import {renderIcon} from '../icons.js';
import {Pager} from '../pager.js';
import {getRunKey, renderScheduled, resultColumns} from '../results.js';
import {replaceLocation} from '../router.js';

const pageSize = 20;
const runCountStep = 50;

const getTickKey = tick => `${tick.scheduled} ${tick.trigger ?? ''}`;

// A run's trigger and params are omitted, because its tick's row shows them.
const runColumns = [
  {name: 'run', cell: run => h('code', null, run.id)},
  ...resultColumns.map(({name, cell}) => ({name, cell: run => cell({...run, trigger: '', params: null, paramsOmitted: false})})),
];

// Unsuccessful runs come first, so that they are visible among thousands of shards.
const compareRuns = (a, b) =>
  (a.outcome === 'succeeded') - (b.outcome === 'succeeded') || a.shard - b.shard || (a.attempt ?? 0) - (b.attempt ?? 0);

// createHistory returns {poller, render}. params are the filters from the URL; from and to are RFC 3339 times.
export function createHistory(name, {outcome = '', from = '', to = ''}) {
  const filters = {outcome, from, to};
  const expandedRunCounts = new Map(); // the key of each expanded tick -> how many of its runs are shown
  const hold = createHold('table.ticks');
  let pinnedTo = ''; // hides newer ticks while a row is expanded, so that they do not push it off the page
  let expandFirstTick = Boolean(from) && from === to; // the URL is a link to one tick

  const pager = new Pager(async after => {
    const page = await getJSON(`${buildTaskPath(name)}/ticks`, {...filters, to: filters.to || pinnedTo, after, limit: pageSize});
    if (expandFirstTick && page.ticks.length) expandedRunCounts.set(getTickKey(page.ticks[0]), runCountStep);
    expandFirstTick = false;
    return page;
  });

  function toggleTick(tick) {
    if (!expandedRunCounts.delete(getTickKey(tick))) expandedRunCounts.set(getTickKey(tick), runCountStep);
    const newest = hold.selectData(pager.data).ticks.map(({scheduled}) => scheduled).sort((a, b) => Date.parse(b) - Date.parse(a))[0];
    pinnedTo = expandedRunCounts.size && !pager.data.cursors.length ? pinnedTo || newest : '';
    pager.refresh();
    requestRender();
  }

  function applyFilters(change) {
    Object.assign(filters, change);
    expandedRunCounts.clear();
    pinnedTo = '';
    replaceLocation(buildTaskPath(name), filters);
    pager.goToFirstPage();
  }

  const columns = [
    {name: 'scheduled', cell: tick => h('button.expander', {
      type: 'button', 'aria-expanded': String(expandedRunCounts.has(getTickKey(tick))), disabled: !tick.runs?.length, onclick: () => toggleTick(tick),
    }, renderIcon('forward'), h('span', null, renderScheduled(tick)))},
    ...resultColumns,
    {name: 'actions', cell: tick => tick.retryable && renderTickActions(tick, true)},
  ];

  function renderRuns(tick) {
    const shownCount = expandedRunCounts.get(getTickKey(tick));
    if (!shownCount || !tick.runs?.length) return null;
    const runs = tick.runs.filter(run => !run.marked).sort(compareRuns); // the tick's row shows the operator's decision
    return [
      renderTable('runs attempts', runColumns, runs.slice(0, shownCount), getRunKey),
      renderShowMore(shownCount, runs.length, () => expandedRunCounts.set(getTickKey(tick), shownCount + runCountStep)),
    ];
  }

  const renderTimeFilter = key => h('label', null, t(`history.${key}`), h('input', {
    name: key, type: 'datetime-local', step: 1, value: Date.parse(filters[key]) ? toLocalInputValue(filters[key]) : '',
    onchange: ({target}) => applyFilters({[key]: target.value && new Date(target.value).toISOString()}),
  }));

  const hasFilters = () => Object.values(filters).some(Boolean);

  const renderFilters = () => h('div.filters', null,
    hasFilters() && h('button.button', {type: 'button', 'data-action': 'clear', onclick: () => applyFilters({outcome: '', from: '', to: ''})},
      t('history.clear')),
    h('select', {...bindInput(filters, 'outcome', () => applyFilters({})), 'aria-label': t('column.outcome')},
      h('option', {value: ''}, t('history.allOutcomes')),
      outcomes.map(value => h('option', {value}, t(`outcome.${value}`)))),
    renderTimeFilter('from'),
    renderTimeFilter('to'));

  function renderList() {
    if (pager.error?.status === 400) return renderProblem(pager.error.message);
    if (!pager.data) return renderLoadingState(pager);
    const page = hold.selectData(pager.data);
    const {ticks} = page;
    return [
      ticks.length ? renderTable('runs ticks', columns, ticks, getTickKey, renderRuns) : renderEmptyState(hasFilters() ? t('history.noMatch') : t('runs.none')),
      pager.renderFooter('', page),
    ];
  }

  return {
    poller: pager,
    render: () => renderCard([t('history.title'), hold.renderNote() || pinnedTo && !filters.to && h('small', null, t('history.pinned'))], renderFilters(), renderList()),
  };
}
