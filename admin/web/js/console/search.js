// The search for tasks in all fleets.

import {getJSON} from '../api.js';
import {renderBanner} from '../banners.js';
import {
  renderCard, renderEmptyState, renderEmptyValue, renderLoadingState, renderNote, renderOutcome, renderSearchInput, renderStateBadge,
  renderTable, renderTime,
} from '../components.js';
import {h, requestRender} from '../dom.js';
import {t} from '../i18n.js';
import {translateMessage} from '../messages.js';
import {Poller} from '../poller.js';
import {buildLink, buildTaskLink, replaceLocation} from '../router.js';
import {debounce} from '../utilities.js';
import {buildFleetLink, renderFleetName} from './fleets.js';

const columns = [
  {name: 'task', cell: ({fleet, task}) => [h('a.name', {href: buildFleetLink(fleet, buildTaskLink(task.name))}, task.name), renderNote(task.description)]},
  {name: 'fleet', cell: ({fleet}) => renderFleetName(fleet)},
  {name: 'state', cell: ({task}) => renderStateBadge(task.state)},
  {name: 'schedule', cell: ({task}) => task.cron ? [h('code', null, task.cron), renderNote(task.timezone)] : renderEmptyValue()},
  {name: 'last', cell: ({task: {last}}) => last ? [renderOutcome(last.outcome), renderNote(renderTime(last.scheduled))] : renderEmptyValue()},
];

export function createSearch({search = ''}) {
  const query = {search};
  const results = new Poller(() => getJSON('search', {search: query.search.trim()}), 5000);

  function applyQuery() {
    replaceLocation('tasks', query);
    results.stop();
    if (query.search.trim()) results.start();
    else results.data = null;
    requestRender();
  }

  function renderMatches() {
    if (!results.data || results.error) return renderLoadingState(results);
    const {fleets} = results.data;
    const rows = fleets.flatMap(fleet => fleet.tasks.map(task => ({fleet, task})));
    const truncatedFleets = fleets.filter(({next}) => next);
    return [
      h('div.alerts', null, fleets.filter(({error}) => error).map(({id, error}) => renderBanner('warning', t('console.notSearched', {name: id}), [translateMessage(error)]))),
      rows.length ? renderTable('matches', columns, rows, ({fleet, task}) => `${fleet.id} ${task.name}`) : renderEmptyState(t('tasks.noMatch')),
      truncatedFleets.length > 0 && h('footer', null, truncatedFleets.map(fleet =>
        h('a.link', {href: buildFleetLink(fleet, buildLink('tasks', query))}, t('console.moreMatches', {name: fleet.id})))),
    ];
  }

  const applyQueryDebounced = debounce(applyQuery);
  applyQuery();
  return {
    stop: () => results.stop(),
    renderInput: () => renderSearchInput(t('console.search'), query, applyQueryDebounced),
    renderResults: () => query.search.trim() && renderCard(t('console.matches'), null, renderMatches()),
  };
}
